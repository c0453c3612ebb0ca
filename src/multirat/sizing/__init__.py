"""The least energy and data at which a policy meets a scenario's requirements."""
