"""`make edges`: search for the seeds that go furthest on each edge, and keep them in the package."""
