# shellcheck shell=bash
# shellcheck disable=SC2154  # scripts/dist sets the folders and the tools.
# The part of scripts/dist that puts the libraries beside the program.
#
# A host's GPU driver is loaded into gpupad's process, and may need a newer zlib, zstd or libstdc++ than ours. The
# loader would hand it ours, by the name of the file or by the names of the symbols. So both get a prefix.

host_libraries='^(ld-linux-x86-64|lib(c|m|mvec|dl|rt|pthread|util|gcc_s))\.so'
# The file of each library that is bundled, by its name.
declare -A libraries

private_name() { echo "libgpupad-${1#lib}"; }

# Adds the named libraries, and all that they need, to `libraries`.
find_libraries() {
    local library folder needed
    for library; do
        [[ ! $library =~ $host_libraries && ! ${libraries[$library]-} ]] || continue
        for folder in "$shims" "$ffmpeg/lib" "$conda/lib" ''; do
            [[ $folder ]] || fail "$library is in no package of packaging/packages.txt"
            [[ ! -e $folder/$library ]] || break
        done
        libraries[$library]=$(realpath "$folder/$library")
        mapfile -t needed < <(patchelf --print-needed "$folder/$library")
        find_libraries "${needed[@]}"
    done
}

# Prints the names of the functions and variables that the files export.
exports() {
    "$tool-nm" --dynamic --defined-only --without-symbol-versions --portability "$@" |
        awk 'NF > 1 && $2 != "A" && $1 !~ /^(_init|_fini|_end|_edata|__bss_start)$/ { print $1 }' | sort -u
}

# Copies $1 to $2, and makes it use the private names and look for its libraries in $3.
copy_private() {
    local needed
    "$tool-strip" --strip-unneeded -o "$2" "$1"
    # conda writes its own folder before /etc/OpenCL/vendors, /etc/fonts and the like. The host's are meant.
    CONDA=$conda perl -0777 -pi -e 's{\Q$ENV{CONDA}\E/[^\0]*}{pack "a" . length $&, $& =~ s/\Q$ENV{CONDA}\E//gr}ge' "$2"
    patchelf --rename-dynamic-symbols "$build/symbols.txt" "$2"
    for needed in $(patchelf --print-needed "$2"); do
        [[ $needed =~ $host_libraries ]] || patchelf --replace-needed "$needed" "$(private_name "$needed")" "$2"
    done
    # RPATH, unlike RUNPATH, goes before LD_LIBRARY_PATH, which may have another libavfilter.
    patchelf --force-rpath --set-rpath "$3" "$2"
}

# Puts the program $1 and its libraries under the folder $2.
# shellcheck disable=SC2016  # The loader expands $ORIGIN.
bundle() {
    local lib=$2/lib/gpupad library needed filters
    # gpupad loads this one by name, and finds its functions by name. No other library sees those.
    filters=$(patchelf --print-soname "$ffmpeg/lib/libavfilter.so")
    mapfile -t needed < <(patchelf --print-needed "$1" && patchelf --print-needed "$ffmpeg/lib/$filters")
    find_libraries libfonts.so "${needed[@]}"
    exports "${libraries[@]}" | sed 's/.*/& gpupad_&/' >"$build/symbols.txt"

    mkdir -p "$2/bin" "$lib"
    copy_private "$1" "$2/bin/gpupad" '$ORIGIN/../lib/gpupad'
    for library in "${!libraries[@]}"; do
        copy_private "${libraries[$library]}" "$lib/$(private_name "$library")" '$ORIGIN'
        patchelf --set-soname "$(private_name "$library")" "$lib/$(private_name "$library")"
    done
    copy_private "$ffmpeg/lib/$filters" "$lib/$filters" '$ORIGIN'
    patchelf --rename-dynamic-symbols <(echo gpupad_ass_set_fonts gpupad_set_fonts_with_fallback) "$lib/$filters"
    patchelf --add-needed "$(private_name libfonts.so)" "$lib/$filters"
    chmod 644 "$lib"/*
    put "$lib/fonts/fonts.conf" <packaging/fonts.conf
    put "$lib/fonts/DejaVuSans.ttf" <"$conda/fonts/DejaVuSans.ttf"
}

# Has the oldest glibc's own loader bind every symbol under the folder $1.
check_bundle() {
    local system=$conda/x86_64-conda-linux-gnu/sysroot/lib64 file report
    for file in "$1/bin/gpupad" "$1"/lib/gpupad/libavfilter.so.*; do
        report=$(LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1 \
            "$system/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$system:$conda/lib" "$file" 2>&1)
        ! grep -E 'undefined symbol|not found' <<<"$report" >&2 || fail "$file does not load on glibc $glibc"
    done
    ! exports "$1"/lib/gpupad/libgpupad-* | grep -v ^gpupad_ >&2 || fail "those symbols could take the place of a driver's"
}

# Copies the licences and the recipe of the conda package that the record $1 describes into $2, and prints its line.
add_package() {
    local package info
    package=$(jq -r .name "$1")
    info=$(jq -r .extracted_package_dir "$1")/info
    [[ -d $info ]] || fail "micromamba's cache no longer has $package; remove $build and try again"
    mkdir -p "$2/$package"
    [[ ! -d $info/licenses ]] || cp -rL "$info/licenses/." "$2/$package"
    cp -rL "$info/recipe" "$2/$package/recipe"
    [[ -d $info/licenses || $package =~ ^lib(freetype6|stdcxx)$ ]] || say "The package $package has no licence file"
    jq -r '"  \(.name) \(.version) \(.build): \(.license)"' "$1"
}

# Copies the licences of each crate that is compiled in into $1, and prints its line.
add_crates() {
    local metadata crate version licence folder
    metadata=$(cargo metadata --locked --format-version 1 --filter-platform "$triple")
    cargo tree --locked --edges normal,no-proc-macro --prefix none --format '{p} {l}' | sed '1d; s/ (\*)$//' | sort -u |
        while read -r crate version licence; do
            folder=$(jq -r --arg name "$crate" --arg version "${version#v}" \
                '.packages[] | select(.name == $name and .version == $version) | .manifest_path' <<<"$metadata")
            mkdir -p "$1/$crate-${version#v}"
            find "${folder%/*}" -maxdepth 1 -regextype egrep -iregex '.*/((un)?licen[cs]e|copying|copyright|notice)[^/]*' \
                -exec cp -rL -t "$1/$crate-${version#v}" {} +
            # Some crates state their licence and their authors in the manifest alone.
            [[ $(ls -A "$1/$crate-${version#v}") ]] || cp "${folder%/*}/Cargo.toml" "$1/$crate-${version#v}"
            echo "  $crate ${version#v}: $licence"
        done
}

# Writes into the folder $1 the licence of everything that is bundled, and a list of what it was built from.
add_licences() {
    local record files
    put "$1/LICENSE" <LICENSE
    put "$1/COPYING" <"$build/ffmpeg-source/COPYING.GPLv3"
    put "$1/ffmpeg/LICENSE.md" <"$build/ffmpeg-source/LICENSE.md"
    put "$1/libraries/libstdcxx/RUNTIME.LIBRARY.EXCEPTION" <"$conda/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
    # Besides the libraries there is the font, and the code that FFmpeg takes from headers. FreeType's licence comes
    # with its headers.
    files=$(printf '%s\n' "${libraries[@]#"$conda/"}" fonts/DejaVuSans.ttf \
        include/{freetype2/ft2build.h,ffnvcodec/dynlink_loader.h,va/va.h,vulkan/vulkan.h})
    {
        cat packaging/notice.txt
        printf '\ngpupad %s, commit %s\n' "$(crate_version)" "$(git describe --always --dirty --abbrev=40 2>/dev/null || echo unknown)"
        printf '\nFFmpeg %s, unchanged\n' "$(cat "$build/ffmpeg-source/RELEASE")"
        printf '  source: %s, SHA-256 %s\n' "${ffmpeg_source##*/}" "$(sha256sum <"$ffmpeg_source" | cut -d' ' -f1)"
        printf '  options: %s\n' "${ffmpeg_options[*]}"
        printf '\nPackages of conda-forge, in libraries/:\n'
        for record in "$conda"/conda-meta/*.json; do
            if grep -qFx "$files" <(jq -r '.files[]' "$record"); then add_package "$record" "$1/libraries"; fi
        done
        printf '\nRust crates, in crates/:\n'
        add_crates "$1/crates"
    } >"$1/NOTICE"
    chmod -R u=rwX,go=rX "$1"
}
