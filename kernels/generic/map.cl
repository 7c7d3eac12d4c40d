/* Runs a list of instructions on blocks of BLOCK points. OPERATIONS has a case for each opcode of this program.
 *
 * An operation works on whole vectors of LANES. So whatever fills a register repeats its last element up to
 * the end of a vector, and no operation sees an element that the compiled kernel would not. */
#include "generic/code.cl"

#define FIELD(word, number) ((int)((word) >> (OPCODE_BITS + (number) * FIELD_BITS)) & ((1 << FIELD_BITS) - 1))
#define EACH_VECTOR PLAIN_LOOP for (int i = 0; i < count; i += LANES)

/* A line of points along the innermost axis of a move. Its places count elements of `parts` scalars. */
typedef struct {
    int move, count, parts;
    long place, stride, last;
} Run;

#define MOVE_SCALARS(type)                                                                              \
    PLAIN_LOOP for (int i = 0; i < run.count; i++) {                                                    \
        const long place = run.place + i * run.stride + (has_offsets ? offsets[i] : 0);                 \
        global type *own = (global type *)registers + i * run.parts;                                    \
        global type *stored = (global type *)array + clamp(place, 0L, run.last) * run.parts;            \
        const bool nowhere = has_offsets && place < 0;                                                  \
        if (run.move < MOVE_STORE)                                                                      \
            *own = nowhere ? 0 : *stored;                                                               \
        else if (!nowhere)                                                                              \
            *stored = *own;                                                                             \
    }

/* A load under a guard may reach beyond its buffer, and then takes the nearest element. */
INLINE void move_scalars(Run run, int size, global char *registers, global char *array, global long *offsets)
{
    const bool has_offsets = run.move == MOVE_GATHER || run.move == MOVE_SCATTER;
    if (size == 1)
        MOVE_SCALARS(uchar)
    else if (size == 2)
        MOVE_SCALARS(ushort)
    else if (size == 4)
        MOVE_SCALARS(uint)
    else
        MOVE_SCALARS(ulong)
}

#if BLOCK > 1
/* Copies at least a vector's bytes. The last vector overlaps the one before. */
INLINE void copy_bytes(global char *to, global const char *from, int bytes)
{
    PLAIN_LOOP for (int done = 0; done < bytes; done += sizeof(T)) {
        const int at = min(done, bytes - (int)sizeof(T));
        FN(store)((global S *)(to + at), 0, FN(load)((global const S *)(from + at), 0));
    }
}
#endif

APART void move_run(Run run, int size, global char *registers, global char *array, global long *offsets)
{
    if (run.move == MOVE_IOTA) {
        PLAIN_LOOP for (int i = 0; i < run.count; i++)
            ((global long *)registers)[i] = run.place + i * run.stride;
        return;
    }
#if BLOCK > 1
    const int bytes = run.count * run.parts * size;
    if (NATIVE_CLANG && (run.move == MOVE_LOAD || run.move == MOVE_STORE) && run.stride == 1 &&
        bytes >= sizeof(T) && run.place >= 0 && run.place + run.count - 1 <= run.last) {
        global char *stored = array + run.place * run.parts * size;
        const bool loads = run.move == MOVE_LOAD;
        copy_bytes(loads ? registers : stored, loads ? stored : registers, bytes);
        return;
    }
#endif
    PLAIN_LOOP for (int part = 0; part < run.parts; part++)
        move_scalars(run, size, registers + part * size, array + part * size, offsets);
}

APART void operate(int opcode, int count, global char *to, global char *a, global char *b, global char *c,
                   global long *report)
{
    switch (opcode) {
        OPERATIONS
    }
}

kernel void map(GENERIC_PARAMETERS)
{
    global char *const buffers[] = {b0, b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11};
    const long item = get_global_id(0), pitch = WORD(MAP_PITCH);
    const long first = WORD(MAP_FIRST) + item * WORD(MAP_SPACING);
    const long end = min(WORD(MAP_END), first + WORD(MAP_REACH));
    global char *const registers = b0 + WORD(MAP_REGISTERS) + item * WORD(MAP_ITEM_PITCH);

    PLAIN_LOOP for (long start = first; start < end; start += WORD(MAP_STEP)) {
        const int count = BLOCK == 1 ? 1 : (int)min((long)BLOCK, end - start);
        const int padded = (count + LANES - 1) / LANES * LANES;
        PLAIN_LOOP for (int at = MAP_CODE; at < WORD(MAP_LENGTH); at++) {
            const long word = WORD(at);
            const int opcode = (int)word & ((1 << OPCODE_BITS) - 1);
            global char *const to = registers + FIELD(word, 0) * pitch, *const a = registers + FIELD(word, 1) * pitch;
            if (opcode > FILL) {
                operate(opcode, count, to, a, registers + FIELD(word, 2) * pitch, registers + FIELD(word, 3) * pitch,
                        reports + WORD(MAP_REPORT));
                continue;
            }
            const int size = FIELD(word, 2) % IS_COMPLEX_MOVE / 16, parts = 1 + FIELD(word, 2) / IS_COMPLEX_MOVE;
            const int bytes = size * parts, rank = FIELD(word, 3);
            if (opcode == FILL) {
                const long pattern[] = {WORD(at + 1), WORD(at + 2)};
                PLAIN_LOOP for (int i = 0; 8 * i < padded * bytes; i++)
                    ((global long *)to)[i] = i % 2 ? pattern[1] : pattern[0];
                at += 2;
                continue;
            }
            PLAIN_LOOP for (int done = 0; done < count;) {
                Run run = {opcode, count - done, parts, WORD(at + 1), WORD(at + 4), WORD(at + 2)};
                ulong rest = start + done;
                PLAIN_LOOP for (int axis = 0; axis < rank; axis++) {
                    const ulong length = WORD(at + 3 + 2 * axis), outer = axis == rank - 1 ? 0 : rest / length;
                    const long coordinate = rest - outer * length;
                    run.place += coordinate * WORD(at + 4 + 2 * axis);
                    if (axis == 0)
                        run.count = BLOCK == 1 ? 1 : (int)min((long)run.count, (long)length - coordinate);
                    rest = outer;
                }
                move_run(run, size, to + done * bytes, buffers[FIELD(word, 2) % 16], (global long *)a + done);
                done += run.count;
            }
            PLAIN_LOOP for (int i = count * bytes; opcode < MOVE_STORE && i < padded * bytes; i++)
                to[i] = to[i - bytes];
            at += 2 + 2 * rank;
        }
    }
}
