//! What FFmpeg leaves out for stills and animations: their metadata, and JPEG and GIF that lose less.
