/* GPT-2's kind of tokenizer. Its file spells each byte as one printable character, the byte's "letter". */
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

/* Some tokenizers first cut a text around each digit, and then look for words in each piece. */
#define DIGIT_OR_REST "\\p{N}|\\P{N}+"

#define LETTERS 324
#define LONGEST_MERGE 1024

struct merge {
    int64_t left, right, joined;
    size_t rank; /* the lowest is applied first */
};

struct tokenizer {
    json_t *vocabulary; /* from spellings to tokens */
    json_t *added;      /* objects, whose `content` is the token `id` wherever it stands */
    size_t token_count, merge_count;
    const char **spellings;
    struct merge *merges;       /* sorted by pair */
    int64_t token_of_byte[256]; /* -1 for a byte that has none, and is dropped */
    unsigned char byte_of_letter[LETTERS];
    pcre2_code *words, *pieces; /* the second may be NULL */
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

/* This and list_merges return what is wrong with the file, or NULL. */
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
static void list_letters(struct tokenizer *tokenizer)
{
    for (int byte = 0, spare = 0x100; byte < 256; byte++) {
        bool printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
        int letter = printable ? byte : spare++;
        char one[] = {(char)letter, 0},
             two[] = {(char)(0xc0 | letter >> 6), (char)(0x80 | (letter & 0x3f)), 0};
        tokenizer->byte_of_letter[letter] = (unsigned char)byte;
        tokenizer->token_of_byte[byte] = token_of(tokenizer, letter < 0x80 ? one : two);
    }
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

static pcre2_code *compile(clt_scope *s, const char *pattern)
{
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &code, &offset, NULL);
    if (!compiled)
        fail(s, CLT_UNSUPPORTED_ERROR, "PCRE2 cannot compile the tokenizer's pattern: error %d", code);
    return compiled;
}

static void read_patterns(clt_scope *s, struct tokenizer *tokenizer, json_t *file, const char *folder)
{
    json_t *steps = json_object_get(json_object_get(file, "pre_tokenizer"), "pretokenizers"), *step;
    size_t i;
    tokenizer->words = compile(s, WORDS);
    json_array_foreach(steps, i, step)
    {
        if (i == 0 && has_text(step, "type", "Digits") &&
            json_is_true(json_object_get(step, "individual_digits")))
            tokenizer->pieces = compile(s, DIGIT_OR_REST);
        else if (!has_text(step, "type", "ByteLevel"))
            fail(s, CLT_UNSUPPORTED_ERROR, "%s/tokenizer.json has a way of its own to find words", folder);
    }
}

static void read_tables(clt_scope *s, struct tokenizer *tokenizer, const char *folder)
{
    json_t *file = read_json(s, folder, "tokenizer.json"), *tables = json_object_get(file, "model");
    json_t *merges = json_object_get(tables, "merges");
    tokenizer->vocabulary = json_incref(json_object_get(tables, "vocab"));
    tokenizer->added = json_incref(json_object_get(file, "added_tokens"));
    tokenizer->token_count = json_object_size(tokenizer->vocabulary);
    tokenizer->merge_count = json_array_size(merges);
    tokenizer->spellings = allocate(s, tokenizer->token_count, sizeof *tokenizer->spellings);
    tokenizer->merges = allocate(s, tokenizer->merge_count, sizeof *tokenizer->merges);
    if (tokenizer->spellings && tokenizer->merges) {
        const char *fault = json_is_array(merges) ? list_spellings(tokenizer) : "it has no merges";
        list_letters(tokenizer);
        fault = fault ? fault : list_merges(tokenizer, merges);
        if (fault)
            fail(s, CLT_VALUE_ERROR, "%s/tokenizer.json is not GPT-2's kind: %s", folder, fault);
    }
    read_patterns(s, tokenizer, file, folder);
    json_decref(file);
}

struct tokenizer *tokenizer_load(clt_scope *s, const char *folder)
{
    struct tokenizer *tokenizer = allocate(s, 1, sizeof *tokenizer);
    if (!tokenizer)
        return NULL;
    read_tables(s, tokenizer, folder);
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
    pcre2_code_free(tokenizer->pieces);
    json_decref(tokenizer->vocabulary);
    json_decref(tokenizer->added);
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

static void encode_word(struct encoder *encoder, const char *word, size_t bytes)
{
    struct piece *pieces = encoder->pieces;
    size_t length = 0;
    for (size_t i = 0; i < bytes; i++) {
        pieces[length].token = encoder->tokenizer->token_of_byte[(unsigned char)word[i]];
        if (pieces[length].token >= 0 && length++)
            find_merge(encoder->tokenizer, &pieces[length - 2]);
    }
    for (size_t before = 0; length != before;) {
        before = length;
        length = merge_once(encoder->tokenizer, pieces, length);
    }
    for (size_t i = 0; i < length; i++)
        encoder->tokens[encoder->count++] = pieces[i].token;
}

/* Encodes text[start] up to text[end], which `pattern` cuts into words, or into pieces that hold words. */
/* NOLINTNEXTLINE(misc-no-recursion): two levels deep */
static bool encode_matches(clt_scope *s, struct encoder *encoder, const pcre2_code *pattern, const char *text,
                           size_t start, size_t end)
{
    const pcre2_code *words = encoder->tokenizer->words;
    /* The first match checks that all the rest is UTF-8. */
    for (uint32_t options = 0; start < end; options = PCRE2_NO_UTF_CHECK) {
        int code =
            pcre2_match(pattern, (PCRE2_SPTR)text + start, end - start, 0, options, encoder->match, NULL);
        if (code < 0) {
            PCRE2_UCHAR cause[120];
            pcre2_get_error_message(code, cause, sizeof cause);
            return fail(s, CLT_VALUE_ERROR, "the text, at byte %zu: %s",
                        start + pcre2_get_startchar(encoder->match), (const char *)cause);
        }
        size_t length = pcre2_get_ovector_pointer(encoder->match)[1];
        if (pattern == words)
            encode_word(encoder, text + start, length);
        else if (!encode_matches(s, encoder, words, text, start, start + length))
            return false;
        start += length;
    }
    return true;
}

/* The length of the longest added token that starts the text, or 0. */
static size_t added_at(const struct tokenizer *tokenizer, const char *text, int64_t *token)
{
    size_t i, longest = 0;
    json_t *added;
    json_array_foreach(tokenizer->added, i, added)
    {
        const char *content = json_string_value(json_object_get(added, "content"));
        size_t length = content ? strlen(content) : 0;
        if (length > longest && strncmp(text, content, length) == 0) {
            longest = length;
            *token = integer_or(added, "id", 0);
        }
    }
    return longest;
}

static void encode_text(clt_scope *s, struct encoder *encoder, const char *text)
{
    const struct tokenizer *tokenizer = encoder->tokenizer;
    const pcre2_code *pattern = tokenizer->pieces ? tokenizer->pieces : tokenizer->words;
    for (size_t start = 0, end = 0, length = 0; text[start]; start = end += length) {
        int64_t added = 0;
        while (!(length = added_at(tokenizer, text + end, &added)) && text[end])
            end++;
        if (!encode_matches(s, encoder, pattern, text, start, end))
            return;
        if (length)
            encoder->tokens[encoder->count++] = added;
    }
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
