//! The macros of oxide_device.
