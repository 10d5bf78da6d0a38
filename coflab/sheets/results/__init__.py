"""Results sheets: rates, raw assays, failures and band data, from this lab or from papers."""
