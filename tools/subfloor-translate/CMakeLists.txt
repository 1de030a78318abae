add_subfloor_tool(subfloor-translate subfloor-translate.cpp
  LINK SubfloorImport SubfloorTools)
