"""The store, a job's life on the queue, and the training task."""
