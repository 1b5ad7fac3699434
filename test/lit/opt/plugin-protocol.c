// The entry point is plain C, so a plugin need not be built by the tool's compiler, nor be Rust.
// REQUIRES: cc

// RUN: cc -shared -fPIC %s -DVERSION=1 -DNAME=oxide_pass_plugin -o good%shlibext
// RUN: oxide-opt %S/Inputs/sum.mlir -load-pass-plugin=good%shlibext -passes=replace 2>&1 | oxide-filecheck %s
// CHECK: hello from C
// CHECK: module @replaced

// RUN: not oxide-opt %S/Inputs/sum.mlir -load-pass-plugin=good%shlibext -passes=garble 2>&1 | oxide-filecheck %s --check-prefix=GARBLED
// GARBLED: error:
// GARBLED: in the plugin's pass 'garble'

// RUN: cc -shared -fPIC %s -DVERSION=7 -DNAME=oxide_pass_plugin -o newer%shlibext
// RUN: not oxide-opt --list-passes -load-pass-plugin=newer%shlibext 2>&1 | oxide-filecheck %s --check-prefix=NEWER
// NEWER: it speaks version 7 of the plugin protocol and this tool version 1

// RUN: cc -shared -fPIC %s -DVERSION=1 -DNAME=other -o other%shlibext
// RUN: not oxide-opt --list-passes -load-pass-plugin=other%shlibext 2>&1 | oxide-filecheck %s --check-prefix=OTHER
// OTHER: it does not export 'oxide_pass_plugin'

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void Reply(void *state, const char *text, size_t length);

static const char *answer(const char *request) {
  if (strstr(request, "replace{"))
    return "{\"ir\": \"module @replaced {}\", \"reports\": [{\"line\": \"hello from C\"}]}";
  if (strstr(request, "garble{"))
    return "{\"ir\": \"module {\"}";
  return "{\"passes\": [{\"name\": \"replace\", \"summary\": \"\", \"scope\": \"module\"},"
         "{\"name\": \"garble\", \"summary\": \"\", \"scope\": \"module\"}]}";
}

uint32_t NAME(uint32_t version, const char *request, size_t length, Reply *reply, void *state) {
  if (version == VERSION) {
    char *terminated = strndup(request, length);
    const char *text = answer(terminated);
    reply(state, text, strlen(text));
    free(terminated);
  }
  return VERSION;
}
