/* Assembles a string, walks its instructions and shows an error. It checks each result. */

#include <gfxisa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, handle)

static void check(int holds, const char *text, const gfxisa_handle *handle) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n%s\n", text, gfxisa_error(handle));
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    const char *source = "again: v_add_f32 v1, 1.0, v2\n"
                         "       s_cbranch_scc1 again\n"
                         "       s_endpgm";
    const uint8_t expected[] = {0xf2, 0x04, 0x02, 0x02, 0xfe, 0xff, 0x85, 0xbf, 0x00, 0x00, 0x81, 0xbf};
    const char *lines[] = {"v_add_f32_e32 v1, 1.0, v2", "s_cbranch_scc1 65534", "s_endpgm"};

    gfxisa_handle *handle = gfxisa_new();
    CHECK(gfxisa_abi_version() >= GFXISA_ABI_VERSION);
    CHECK(gfxisa_set_gfxip(handle, 9, 0, 10, 0) == GFXISA_OK);
    CHECK(strcmp(gfxisa_target(handle), "gfx90a") == 0);

    /* Ask for the size, then assemble. */
    size_t size;
    CHECK(gfxisa_assemble(handle, source, NULL, 0, &size) == GFXISA_ERROR_BUFFER);
    uint8_t *code = malloc(size);
    CHECK(gfxisa_assemble(handle, source, code, size, &size) == GFXISA_OK);
    CHECK(size == sizeof expected && memcmp(code, expected, size) == 0);

    const gfxisa_instruction *instruction;
    for (size_t offset = 0, line = 0; offset < size; offset += instruction->size, line++) {
        char text[256];
        size_t needed;
        CHECK(gfxisa_decode(handle, code + offset, size - offset, &instruction) == GFXISA_OK);
        CHECK(gfxisa_print(handle, code + offset, size - offset, text, sizeof text, &needed) == GFXISA_OK);
        CHECK(strcmp(text, lines[line]) == 0);
        printf("%4zu: %s\n", offset, text);
        if (instruction->flags & GFXISA_BRANCHES) {
            CHECK((int64_t)offset + instruction->branch_distance == 0);
        }
    }
    CHECK(strcmp(instruction->mnemonic, "s_endpgm") == 0 && instruction->flags == GFXISA_CANONICAL);

    CHECK(gfxisa_assemble(handle, "v_add_f23 v0, v1, v2", code, size, &size) == GFXISA_ERROR_SOURCE);
    CHECK(strstr(gfxisa_error(handle), "1:1: unknown instruction `v_add_f23`") != NULL);
    puts(gfxisa_error(handle));

    free(code);
    gfxisa_free(handle);
    puts("ok");
    return EXIT_SUCCESS;
}
