add_subfloor_tool(subfloor-run subfloor-run.cpp LINK SubfloorTools)
