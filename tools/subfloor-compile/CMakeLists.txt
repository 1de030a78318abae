add_subfloor_tool(subfloor-compile subfloor-compile.cpp LINK SubfloorTools)
