"""From a snapshot of the campaign to fitted surrogates. Start at `forecast.Forecast`."""
