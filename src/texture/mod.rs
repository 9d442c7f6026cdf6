//! DDS files to planes of texels, and back.
