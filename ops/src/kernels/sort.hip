// Stable sorts of each row of `len` keys. Position can count a row's keys. `flip` is all ones to descend.

using Order = decltype(order_of(Key()));
constexpr u32 DIGITS = 256, TILE = THREADS * ITEMS;
static_assert(DIGITS == THREADS, "a thread looks after a digit");

// For short rows: each key counts those that go before it.
KERNEL ops_sort_short(const Key* keys, Key* sorted, Position* positions, u64 total, u32 len, u64 flip) {
    for (u64 i = first_thread(); i < total; i = next_thread(i)) {
        u32 own = i % len, rank = 0;
        const Key* row = keys + (i - own);
        Key key = row[own];
        Order order = order_of(key) ^ Order(flip);
        for (u32 other = 0; other < len; other++) {
            Order theirs = order_of(row[other]) ^ Order(flip);
            rank += theirs < order || (theirs == order && other < own);
        }
        sorted[i - own + rank] = key;
        if (HAS_POSITIONS) positions[i - own + rank] = own;
    }
}

// One pass of a radix sort. Its table has an entry for each row, digit and tile, in that order.
struct Pass {
    u64 rows, len, shift, flip;

    INLINE u64 tiles() const { return (len + TILE - 1) / TILE; }
    INLINE u32 digit_of(Key key) const { return (u32(order_of(key) >> u32(shift)) ^ u32(flip)) % DIGITS; }
};

struct Tile {
    u64 row_start, entry;
    Position first;
    u32 count;

    INLINE Tile(Pass pass, u64 block) {
        u64 row = pass.rows > 1 ? block / pass.tiles() : 0, tile = block - row * pass.tiles();
        row_start = row * pass.len;
        entry = (row * DIGITS + thread_in_block()) * pass.tiles() + tile;
        first = tile * TILE;
        // Not the lesser of two u64: LLVM 22 can lose such a comparison if a branch has it too (its issue 215745).
        count = tile + 1 == pass.tiles() ? u32(pass.len - 1) % TILE + 1 : TILE;
    }
};

KERNEL ops_sort_count(Pass pass, const Key* keys, Position* table) {
    __shared__ u32 counts[DIGITS];
    u32 thread = thread_in_block();
    for (u64 block = first_block(); block < pass.rows * pass.tiles(); block = next_block(block)) {
        Tile tile(pass, block);
        const Key* from = keys + tile.row_start + tile.first;
        counts[thread] = 0;
        __syncthreads();
        if (tile.count == TILE) {
            Pack<Key, ITEMS> own;
            __builtin_memcpy(&own, from + thread * ITEMS, sizeof own);
#pragma unroll
            for (Key key : own.at) atomicAdd(&counts[pass.digit_of(key)], 1);
        } else {
            for (u32 i = thread; i < tile.count; i += THREADS) atomicAdd(&counts[pass.digit_of(from[i])], 1);
        }
        __syncthreads();
        table[tile.entry] = counts[thread];
    }
}

// The active lanes of this team that have the same digit.
INLINE u32 peers_of(u32 digit) {
    u32 team = lane_in_wave() & TEAM, peers = __ballot(true) >> team;
#pragma unroll
    for (int bit = 0; bit < 8; bit++) {
        int is_set = __builtin_amdgcn_sbfe(digit, bit, 1);
        peers &= ~(u32(__ballot(is_set) >> team) ^ is_set);
    }
    return peers;
}

// The lanes of a wave run in step, so this only holds the compiler back.
INLINE void sync_team() {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
}

// `table` is scanned by now. A tile is sorted in shared memory first, so that it is written in runs.
// In the first pass there are no `positions` yet.
template <bool IS_WHOLE>
INLINE void move_tile(Pass pass, Tile tile, const Key* keys, Key* keys_out, const Position* positions,
                      Position* positions_out, Position table_entry, u32 (&starts)[TEAMS][DIGITS],
                      Position (&targets)[DIGITS], void* exchange) {
    u32 thread = thread_in_block(), *own_starts = starts[team_in_block()];
    u32 first_slot = team_in_block() * TEAM * ITEMS + lane_in_team();
    auto each_own = [&](auto work) __attribute__((always_inline)) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            if (IS_WHOLE || first_slot + i * TEAM < tile.count) work(i, first_slot + i * TEAM);
    };
    auto each_sorted = [&](auto work) __attribute__((always_inline)) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            if (IS_WHOLE || thread + i * THREADS < tile.count) work(i, thread + i * THREADS);
    };

    Key own[ITEMS];
    u32 digits[ITEMS], ranks[ITEMS];
    const Key* from = keys + tile.row_start + tile.first;
    each_own([&](int i, u32 slot) { own[i] = from[slot]; });
    each_own([&](int i, u32) {
        digits[i] = pass.digit_of(own[i]);
        u32 peers = peers_of(digits[i]), earlier = own_starts[digits[i]];
        ranks[i] = earlier + __popc(peers & ((1u << lane_in_team()) - 1));
        sync_team();
        own_starts[digits[i]] = earlier + __popc(peers);
        sync_team();
    });
    __syncthreads();

    u32 counts[TEAMS], total = 0;
#pragma unroll
    for (u32 team = 0; team < TEAMS; team++) total += counts[team] = starts[team][thread];
    u32 start = scan_block<Sum<u32, u32>>(total).first;
    targets[thread] = table_entry - start;
#pragma unroll
    for (u32 team = 0; team < TEAMS; start += counts[team++]) starts[team][thread] = start;
    __syncthreads();

    each_own([&](int i, u32) { ((Key*)exchange)[ranks[i] += own_starts[digits[i]]] = own[i]; });
    __syncthreads();
    Position to[ITEMS];
    each_sorted([&](int i, u32 slot) {
        Key key = ((Key*)exchange)[slot];
        to[i] = targets[pass.digit_of(key)] + slot;
        (keys_out + tile.row_start)[to[i]] = key;
    });
    __syncthreads();
    if (!HAS_POSITIONS) return;

    each_own([&](int i, u32 slot) {
        ((Position*)exchange)[ranks[i]] = positions ? (positions + tile.row_start + tile.first)[slot] : tile.first + slot;
    });
    __syncthreads();
    each_sorted([&](int i, u32 slot) { (positions_out + tile.row_start)[to[i]] = ((Position*)exchange)[slot]; });
}

KERNEL ops_sort_move(Pass pass, const Key* keys, Key* keys_out, const Position* positions, Position* positions_out,
                     const Position* table) {
    constexpr int ITEM_BYTES = HAS_POSITIONS && sizeof(Position) > sizeof(Key) ? sizeof(Position) : sizeof(Key);
    __shared__ u32 starts[TEAMS][DIGITS];
    __shared__ Position targets[DIGITS];
    __shared__ u64 exchange[TILE * ITEM_BYTES / 8];
    for (u64 block = first_block(); block < pass.rows * pass.tiles(); block = next_block(block)) {
        Tile tile(pass, block);
#pragma unroll
        for (auto& team : starts) team[thread_in_block()] = 0;
        __syncthreads();
        Position entry = table[tile.entry];
        if (tile.count == TILE)
            move_tile<true>(pass, tile, keys, keys_out, positions, positions_out, entry, starts, targets, exchange);
        else move_tile<false>(pass, tile, keys, keys_out, positions, positions_out, entry, starts, targets, exchange);
    }
}
