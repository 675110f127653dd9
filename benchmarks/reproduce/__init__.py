"""The experiments of the RLCI and CANM papers, beside their baselines. Run with `make reproduce DATA=folder`."""
