/* Saving, loading and printing. */
#include "../expect.h"

static void assert_holds_both(const char *path, clt_file_format format, const char *note)
{
    char message[256];
    clt_file *file = clt_file_inspect(path, message, sizeof message);
    if (!holds(__LINE__, file, message))
        return;
    int at = clt_file_find(file, "weights");
    HOLDS(clt_file_format_of(file) == format && clt_file_count(file) == 2 &&
          clt_file_find(file, "other") == -1);
    HOLDS(clt_file_dtype(file, at) == CLT_F32 && clt_file_shape(file, at).at[1] == 2);
    SAME(clt_file_name(file, at), "weights");
    SAME(clt_file_dtype_name(file, at), "float32");
    const char *const *metadata = clt_file_metadata(file);
    HOLDS(note ? metadata[0] && !strcmp(metadata[1], note) && !metadata[2] : !metadata[0]);
    clt_file_close(file);

    file = clt_file_open(s, path);
    clt_tensor *steps = clt_file_load(s, file, "steps");
    FAILS(clt_file_load(s, file, "other"), CLT_INDEX_ERROR);
    clt_file_close(file);
    IS(steps, "int32 2", 7, -8);
}

int main(void)
{
    s = clt_open(NULL);
    clt_tensor *tensors[] = {MATRIX(2, 1, 2.5F, 3, 4), INTS(7, -8)};
    const char *names[] = {"weights", "steps"}, *metadata[] = {"note", "text", NULL};
    clt_save(s, "a.npy", tensors[0]);
    IS(clt_load(s, "a.npy"), "float32 2 2", 1, 2.5, 3, 4);
    clt_save_many(s, "a.npz", CLT_FILE_AUTO, 2, names, tensors, NULL);
    assert_holds_both("a.npz", CLT_FILE_NPZ, NULL);
    clt_save_many(s, "b.npz", CLT_FILE_NPZ_COMPRESSED, 2, names, tensors, NULL);
    assert_holds_both("b.npz", CLT_FILE_NPZ_COMPRESSED, NULL);
    clt_save_many(s, "a.safetensors", CLT_FILE_AUTO, 2, names, tensors, metadata);
    assert_holds_both("a.safetensors", CLT_FILE_SAFETENSORS, "text");
    clt_save_sharded(s, "b.safetensors.index.json", 16, 2, names, tensors, metadata);
    assert_holds_both("b.safetensors.index.json", CLT_FILE_SHARDED, "text");
    HOLDS(clt_load(s, "b-00002-of-00002.safetensors"));

    char text[100] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    clt_print(s, tensors[0], stream);
    fclose(stream);
    SAME(text, "[[1.  2.5]\n [3.  4. ]]\n");
    HOLDS(clt_format(s, tensors[1], "array", text, sizeof text) == 28);
    SAME(text, "array([ 7, -8], dtype=int32)");
    return finish();
}
