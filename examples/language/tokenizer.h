/* GPT-2's kind of tokenizer: byte-pair encoding of the words that a regular expression finds. */
#ifndef LANGUAGE_TOKENIZER_H
#define LANGUAGE_TOKENIZER_H

#include <cltensor.h>
#include <stdio.h>

struct tokenizer;

/* Reads tokenizer.json. NULL on failure, which `s` receives. */
struct tokenizer *tokenizer_load(clt_scope *s, const char *folder);
void tokenizer_free(struct tokenizer *tokenizer);

/* The tokens of a UTF-8 text, as an i64 vector. */
clt_tensor *tokenizer_encode(clt_scope *s, const struct tokenizer *tokenizer, const char *text);

/* Writes a token's bytes, which may be part of a character. A token that the file lacks has none. */
void tokenizer_write(const struct tokenizer *tokenizer, int64_t token, FILE *stream);

#endif
