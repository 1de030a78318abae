"""All that pytest runs. The lit tests are in the folders beside this one."""
