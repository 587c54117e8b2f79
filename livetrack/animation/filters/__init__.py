"""The Avateering filters, for six-degree trackers."""
