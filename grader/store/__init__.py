"""The course folder and its gradebook. No other package writes to them."""
