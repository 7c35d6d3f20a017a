// A link leads from a token and a lag to the row of that (context, word) pair; it is built in
// models/window/pair_table.py. A rare pair's row has a 16-bit slot for each occurrence: its topic
// plus 1 while its token uses that lag, and else 0. A common pair's row is dense: an int for each
// topic. A pair seen once has no row, and its link is 0.
#include "common.cuh"

struct Link {
    i64 bits;

    DEVICE u32 start() const { return (u32)bits; }  // in slots
    DEVICE u32 first_cell() const { return start() / 2; }  // in ints, for a dense row
    DEVICE int size() const { return bits >> 32 & 0x3FFF; }  // 0 for a dense row
    DEVICE int own() const { return bits >> 46 & 0x3FFF; }  // this occurrence's slot in the row
    DEVICE bool is_private() const { return bits >> 60 & 1; }  // to one piece, in this round
    DEVICE bool is_dense() const { return bits >> 61 & 1; }

    // Where a token with this link is counted: a slot, minus a dense row's cell, or 0 for nowhere.
    DEVICE int home(int topic) const {
        return is_dense() ? -(int)(first_cell() + topic) : (int)start() + own();
    }
};

// The word `lag` + 1 places before a piece's token. The piece has `lead` words before it.
DEVICE int context_of(const int* words, int step, int lag, int lead, int start_symbol) {
    return lag < step + lead ? words[step - lag - 1] : start_symbol;
}
