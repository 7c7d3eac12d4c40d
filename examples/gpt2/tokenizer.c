/* GPT-2's tokenizer. Its file spells each byte as one printable character, the byte's "letter". */
#include "tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "folder.h"

/* Unicode's white space. PCRE2's \s has one character more. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"

#define WORDS                                                                                      \
    "'(?:[stmd]|re|ve|ll)| ?\\p{L}+| ?\\p{N}+| ?[^" SPACE "\\p{L}\\p{N}]+|[" SPACE "]+(?![^" SPACE \
    "])|[" SPACE "]+"

/* The one text that is a token wherever it stands. */
#define END_OF_TEXT "<|endoftext|>"

#define LETTERS 324
#define LONGEST_MERGE 1024

struct merge {
    int64_t left, right, joined;
    size_t rank; /* the lowest is applied first */
};

struct tokenizer {
    json_t *vocabulary; /* from spellings to tokens */
    size_t token_count, merge_count;
    const char **spellings;
    struct merge *merges; /* sorted by pair */
    int64_t token_of_byte[256];
    unsigned char byte_of_letter[LETTERS];
    pcre2_code *words;
};

/* A token of a word, and the merge that would join it with the next, or NULL. */
struct piece {
    int64_t token;
    const struct merge *merge;
};

/* ---- Loading */

static int64_t token_of(const struct tokenizer *tokenizer, const char *spelling)
{
    const json_t *token = json_object_get(tokenizer->vocabulary, spelling);
    return token ? json_integer_value(token) : -1;
}

static int compare_pairs(const void *first, const void *second)
{
    const struct merge *a = first, *b = second;
    return a->left != b->left ? (a->left > b->left) - (a->left < b->left)
                              : (a->right > b->right) - (a->right < b->right);
}

/* These three return what is wrong with the file, or NULL. */
static const char *list_spellings(struct tokenizer *tokenizer)
{
    const char *spelling;
    json_t *token;
    json_object_foreach(tokenizer->vocabulary, spelling, token) {
        if (!json_is_integer(token) || (size_t)json_integer_value(token) >= tokenizer->token_count)
            return "the tokens are not numbered from 0";
        tokenizer->spellings[json_integer_value(token)] = spelling;
    }
    return NULL;
}

/* A printable byte of Latin-1 is its own letter. The others take the characters from U+0100 on. */
static const char *list_letters(struct tokenizer *tokenizer)
{
    for (int byte = 0, spare = 0x100; byte < 256; byte++) {
        bool printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
        int letter = printable ? byte : spare++;
        char one[] = {(char)letter, 0},
             two[] = {(char)(0xc0 | letter >> 6), (char)(0x80 | (letter & 0x3f)), 0};
        tokenizer->byte_of_letter[letter] = (unsigned char)byte;
        tokenizer->token_of_byte[byte] = token_of(tokenizer, letter < 0x80 ? one : two);
        if (tokenizer->token_of_byte[byte] < 0)
            return "some byte has no token";
    }
    return NULL;
}

static const char *list_merges(struct tokenizer *tokenizer, json_t *merges)
{
    for (size_t rank = 0; rank < tokenizer->merge_count; rank++) {
        /* Older files have "left right", and newer ones ["left", "right"]. */
        json_t *entry = json_array_get(merges, rank);
        char text[LONGEST_MERGE] = "";
        const char *left, *right;
        if (json_unpack(entry, "[ss]", &left, &right) == 0)
            snprintf(text, sizeof text, "%s %s", left, right);
        else if (json_is_string(entry))
            snprintf(text, sizeof text, "%s", json_string_value(entry));
        char *gap = strchr(text, ' ');
        if (!gap)
            return "a merge is not a pair";
        *gap = 0;
        struct merge merge = {token_of(tokenizer, text), token_of(tokenizer, gap + 1), .rank = rank};
        memmove(gap, gap + 1, strlen(gap + 1) + 1);
        merge.joined = token_of(tokenizer, text);
        if (merge.left < 0 || merge.right < 0 || merge.joined < 0)
            return "a merge names a token that the vocabulary lacks";
        tokenizer->merges[rank] = merge;
    }
    qsort(tokenizer->merges, tokenizer->merge_count, sizeof *tokenizer->merges, compare_pairs);
    return NULL;
}

static void read_tables(clt_scope *s, struct tokenizer *tokenizer, const char *folder)
{
    json_t *file = read_json(s, folder, "tokenizer.json"), *tables = json_object_get(file, "model");
    json_t *merges = json_object_get(tables, "merges");
    tokenizer->vocabulary = json_incref(json_object_get(tables, "vocab"));
    tokenizer->token_count = json_object_size(tokenizer->vocabulary);
    tokenizer->merge_count = json_array_size(merges);
    tokenizer->spellings = allocate(s, tokenizer->token_count, sizeof *tokenizer->spellings);
    tokenizer->merges = allocate(s, tokenizer->merge_count, sizeof *tokenizer->merges);
    if (tokenizer->spellings && tokenizer->merges) {
        const char *fault = json_is_array(merges) ? list_spellings(tokenizer) : "it has no merges";
        fault = fault ? fault : list_letters(tokenizer);
        fault = fault ? fault : list_merges(tokenizer, merges);
        if (fault)
            fail(s, CLT_VALUE_ERROR, "%s/tokenizer.json is not GPT-2's kind: %s", folder, fault);
    }
    json_decref(file);
}

struct tokenizer *tokenizer_load(clt_scope *s, const char *folder)
{
    struct tokenizer *tokenizer = allocate(s, 1, sizeof *tokenizer);
    if (!tokenizer)
        return NULL;
    read_tables(s, tokenizer, folder);
    int code;
    PCRE2_SIZE offset;
    tokenizer->words =
        pcre2_compile((PCRE2_SPTR)WORDS, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &code, &offset, NULL);
    if (!tokenizer->words)
        fail(s, CLT_UNSUPPORTED_ERROR, "PCRE2 cannot compile the tokenizer's pattern: error %d", code);
    if (clt_error(s) == CLT_OK)
        return tokenizer;
    tokenizer_free(tokenizer);
    return NULL;
}

void tokenizer_free(struct tokenizer *tokenizer)
{
    if (!tokenizer)
        return;
    pcre2_code_free(tokenizer->words);
    json_decref(tokenizer->vocabulary);
    free(tokenizer->spellings);
    free(tokenizer->merges);
    free(tokenizer);
}

/* ---- From text to tokens */

struct encoder {
    const struct tokenizer *tokenizer;
    pcre2_match_data *match;
    struct piece *pieces; /* both have room for one per byte */
    int64_t *tokens, count;
};

static void find_merge(const struct tokenizer *tokenizer, struct piece *piece)
{
    struct merge pair = {.left = piece[0].token, .right = piece[1].token};
    piece->merge = bsearch(&pair, tokenizer->merges, tokenizer->merge_count, sizeof pair, compare_pairs);
}

/* Applies the first-ranked merge wherever it fits, and returns how many pieces are left. */
static size_t merge_once(const struct tokenizer *tokenizer, struct piece *pieces, size_t count)
{
    const struct merge *best = NULL;
    for (size_t i = 0; i + 1 < count; i++)
        if (pieces[i].merge && (!best || pieces[i].merge->rank < best->rank))
            best = pieces[i].merge;
    if (!best)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++, kept++) {
        pieces[kept] = pieces[i];
        if (i + 1 < count && pieces[i].merge == best) {
            pieces[kept].token = best->joined;
            i++;
        }
        if (kept && (pieces[kept - 1].token == best->joined || pieces[kept].token == best->joined))
            find_merge(tokenizer, &pieces[kept - 1]);
    }
    return kept;
}

static void encode_word(struct encoder *encoder, const char *word, size_t length)
{
    struct piece *pieces = encoder->pieces;
    for (size_t i = 0; i < length; i++) {
        pieces[i].token = encoder->tokenizer->token_of_byte[(unsigned char)word[i]];
        if (i)
            find_merge(encoder->tokenizer, &pieces[i - 1]);
    }
    for (size_t before = 0; length != before;) {
        before = length;
        length = merge_once(encoder->tokenizer, pieces, length);
    }
    for (size_t i = 0; i < length; i++)
        encoder->tokens[encoder->count++] = pieces[i].token;
}

/* Encodes text[start] up to text[end]. */
static bool encode_words(clt_scope *s, struct encoder *encoder, const char *text, size_t start, size_t end)
{
    /* The first match checks that all the rest is UTF-8. */
    for (uint32_t options = 0; start < end; options = PCRE2_NO_UTF_CHECK) {
        int code = pcre2_match(encoder->tokenizer->words, (PCRE2_SPTR)text + start, end - start, 0, options,
                               encoder->match, NULL);
        if (code < 0) {
            PCRE2_UCHAR cause[120];
            pcre2_get_error_message(code, cause, sizeof cause);
            return fail(s, CLT_VALUE_ERROR, "the prompt, at byte %zu: %s",
                        start + pcre2_get_startchar(encoder->match), (const char *)cause);
        }
        size_t length = pcre2_get_ovector_pointer(encoder->match)[1];
        encode_word(encoder, text + start, length);
        start += length;
    }
    return true;
}

static void encode_text(clt_scope *s, struct encoder *encoder, const char *text)
{
    int64_t special = token_of(encoder->tokenizer, END_OF_TEXT);
    size_t start = 0;
    for (const char *found; special >= 0 && (found = strstr(text + start, END_OF_TEXT));) {
        if (!encode_words(s, encoder, text, start, (size_t)(found - text)))
            return;
        encoder->tokens[encoder->count++] = special;
        start = (size_t)(found - text) + strlen(END_OF_TEXT);
    }
    encode_words(s, encoder, text, start, strlen(text));
}

clt_tensor *tokenizer_encode(clt_scope *s, const struct tokenizer *tokenizer, const char *text)
{
    struct encoder encoder = {.tokenizer = tokenizer,
                              .match = pcre2_match_data_create(1, NULL),
                              .pieces = allocate(s, strlen(text), sizeof *encoder.pieces),
                              .tokens = allocate(s, strlen(text), sizeof *encoder.tokens)};
    if (encoder.match && encoder.pieces && encoder.tokens)
        encode_text(s, &encoder, text);
    else
        fail(s, CLT_MEMORY_ERROR, "the host is out of memory");
    clt_tensor *tokens = clt_from_host(s, CLT_I64, CLT_DIMS(encoder.count), encoder.tokens);
    pcre2_match_data_free(encoder.match);
    free(encoder.pieces);
    free(encoder.tokens);
    return tokens;
}

/* ---- From tokens to text */

void tokenizer_write(const struct tokenizer *tokenizer, int64_t token, FILE *stream)
{
    const char *spelling = (uint64_t)token < tokenizer->token_count ? tokenizer->spellings[token] : NULL;
    for (const unsigned char *at = (const unsigned char *)spelling; at && *at; at++) {
        int letter = *at;
        if (letter >= 0xc0)
            letter = (letter & 0x3f) << 6 | (*++at & 0x3f);
        if (letter < LETTERS)
            putc(tokenizer->byte_of_letter[letter], stream);
    }
}
