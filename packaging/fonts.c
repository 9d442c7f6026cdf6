// The archive's libavfilter calls this in place of ass_set_fonts, so that a host with no fonts can draw subtitles.

#define _GNU_SOURCE
#include <ass/ass.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void set_fonts_with_fallback(ASS_Renderer *renderer, const char *font, const char *family, int provider,
                             const char *config, int update) {
    char path[PATH_MAX], real[PATH_MAX];
    Dl_info self;
    if (!config && !getenv("FONTCONFIG_FILE") && dladdr(set_fonts_with_fallback, &self)) {
        const char *slash = strrchr(self.dli_fname, '/');
        int folder = slash ? slash - self.dli_fname : 0;
        snprintf(path, sizeof path, "%.*s/fonts/fonts.conf", folder, self.dli_fname);
        config = realpath(path, real);
    }
    ass_set_fonts(renderer, font, family, provider, config, update);
}
