"""The float16 fault in `np.std`, shown on each run's own episodes. No other package computes a naive figure."""
