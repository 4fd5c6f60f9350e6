// A scan across blocks in one pass. A row is cut into tiles, a block for each, and the tiles are the
// leaves of a tree in which a node has 32 children. A tile adds up the earlier siblings of each of
// its ancestors, so the order of all combinations is fixed, unlike in the usual look-back.
//
// The host zeroes `board`: a word for the tickets, and then for each row its nodes, level by level.
// A node has a word for each 32 bits of its state, whose upper half says that the lower is there.

// Tiles go out in the order in which blocks start, so a block waits only for blocks that run.
INLINE u64 take_tile(u64* board) {
    __shared__ u64 ticket;
    __syncthreads();
    if (thread_in_block() == 0) ticket = atomicAdd(board, 1);
    __syncthreads();
    return u64(__builtin_amdgcn_readfirstlane(ticket >> 32)) << 32 | u32(__builtin_amdgcn_readfirstlane(ticket));
}

template <class State> INLINE void post(u64* node, State state) {
#pragma unroll
    for (u32 piece : pieces_of(state).at)
        __hip_atomic_store(node++, 1ull << 32 | piece, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class State> INLINE State await(u64* node) {
    Pieces<State> pieces;
#pragma unroll
    for (u32& piece : pieces.at) {
        u64 word;
        while (!((word = __hip_atomic_load(node, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) >> 32))
            __builtin_amdgcn_s_sleep(1);
        piece = word;
        node++;
    }
    return joined<State>(pieces);
}

// The combination of all earlier tiles of a row of `tiles`. Every thread calls it.
template <class Operation, class State> INLINE State look_back(u64* nodes, Index tile, Index tiles, State total) {
    constexpr u32 PIECES = sizeof(Pieces<State>) / 4;
    __shared__ State earlier;
    if (thread_in_block() < TEAM) {
        // Only the last lane's totals are whole. A node is posted by the last tile below it.
        bool is_last = lane_in_team() == TEAM - 1;
        State before = Operation::none();
        for (bool posts = true; tiles > 1; tile /= TEAM, tiles = (tiles + TEAM - 1) / TEAM) {
            if (posts && is_last) post(nodes + tile * PIECES, total);
            u32 siblings = tile % TEAM;
            State sibling = Operation::none();
            if (lane_in_team() < siblings) sibling = await<State>(nodes + (tile - siblings + lane_in_team()) * PIECES);
            sibling = scan_team<Operation>(sibling);
            before = Operation::combine(sibling, before);
            total = Operation::combine(sibling, total);
            posts &= siblings == TEAM - 1;
            nodes += tiles * PIECES;
        }
        if (is_last) earlier = before;
    }
    __syncthreads();
    return earlier;
}
