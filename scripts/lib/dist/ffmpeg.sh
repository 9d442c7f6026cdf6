# shellcheck shell=bash
# shellcheck disable=SC2154  # scripts/dist sets the folders and the tools.
# The part of scripts/dist that fetches and builds FFmpeg.

# The newest major version that gpupad is tested on.
ffmpeg_major=9

# Every native codec, format, parser and bitstream filter stays: gpupad writes what it is given, and --codec takes any.
ffmpeg_options=(
    --enable-gpl --enable-version3 --enable-shared --disable-static --disable-debug
    --disable-autodetect --disable-programs --disable-doc --disable-avdevice --disable-network
    # A playlist's parts are read through these.
    --disable-protocols '--enable-protocol=file,crypto,data'
    # Those that `Filter::new` names in src, and the one that libavfilter puts between them.
    --disable-filters '--enable-filter=ass,bwdif,format,lut3d,null,tonemap,zscale,scale'
    --enable-{bzlib,iconv,lzma,zlib}
    --enable-lib{aom,ass,dav1d,jxl,mp3lame,opus,snappy,svtav1,theora,vorbis,vpx,webp,x264,x265,zimg}
    --enable-{ffnvcodec,cuda,cuvid,nvdec,nvenc,vaapi,libdrm,libvpl,vulkan}
)

# Downloads the newest FFmpeg of that major version from Debian unstable into the folder $1. apt checks the signature
# of the list and the sum of the file. It has lists of its own here, so the system's stay as they are.
fetch_ffmpeg() {
    local state=$build/apt mirror version
    # shellcheck disable=SC2016  # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
    [[ $mirror ]] || fail "apt knows no Debian mirror; run apt-get update, or give FFmpeg's source with --ffmpeg-source"
    mkdir -p "$state/lists/partial" "$1"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$state/sources.list"
    local apt=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- -o Acquire::Retries=3
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
    apt-get "${apt[@]}" -q update >&2
    version=$(apt-cache "${apt[@]}" showsrc --only-source ffmpeg |
        sed -n "s/^Version: \([0-9]*:$ffmpeg_major\..*\)/\1/p" | sort -V | tail -1)
    [[ $version ]] || fail "Debian unstable has no FFmpeg $ffmpeg_major; give its source with --ffmpeg-source"
    (cd "$1" && apt-get "${apt[@]}" -q source --download-only --tar-only --only-source "ffmpeg=$version") >&2
}

# Configures the FFmpeg of the source archive $1, in a clean folder.
configure_ffmpeg() {
    rm -rf -- "$build/ffmpeg-source" "$ffmpeg"
    mkdir -p "$build/ffmpeg-source"
    tar -xf "$1" -C "$build/ffmpeg-source" --strip-components 1 --no-same-owner
    (cd "$build/ffmpeg-source" && ./configure --prefix="$ffmpeg" "${ffmpeg_options[@]}" \
        --cc="$tool-gcc" --cxx="$tool-g++" --ar="$tool-ar" --nm="$tool-nm -g" --ranlib="$tool-ranlib" \
        --strip="$tool-strip" --extra-cflags="-I$conda/include" \
        --extra-ldflags="-L$shims -L$conda/lib -Wl,-rpath-link,$shims:$conda/lib" --extra-libs=-liconv) >&2
    # configure leaves this out without a word when the shader compiler does not suit it.
    grep -q 'CONFIG_FFV1_VULKAN_ENCODER 1' "$build/ffmpeg-source/config_components.h" ||
        fail "FFmpeg has no FFV1 for Vulkan; see $build/ffmpeg-source/ffbuild/config.log"
}

# make goes on from where it was, so an interrupted build loses little.
make_ffmpeg() {
    make -C "$build/ffmpeg-source" --silent --jobs "$(nproc)" install-libs install-headers >&2
}
