// Work that the threads of a block share. It goes by teams of 32 lanes, which lie within one wave
// whatever its size.

constexpr u32 TEAM = 32, TEAMS = THREADS / TEAM;

INLINE u32 lane_in_team() { return thread_in_block() % TEAM; }
INLINE u32 team_in_block() { return thread_in_block() / TEAM; }
INLINE u32 lane_in_wave() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

template <class T> using Pieces = Pack<u32, (sizeof(T) + 3) / 4>;

template <class T> INLINE Pieces<T> pieces_of(T value) {
    Pieces<T> pieces = {};
    __builtin_memcpy(&pieces, &value, sizeof value);
    return pieces;
}

template <class T> INLINE T joined(Pieces<T> pieces) {
    T value;
    __builtin_memcpy(&value, &pieces, sizeof value);
    return value;
}

// What another lane of the wave holds.
template <class T> INLINE T from_lane(u32 lane, T value) {
    auto pieces = pieces_of(value);
#pragma unroll
    for (u32& piece : pieces.at) piece = __builtin_amdgcn_ds_bpermute(4 * lane, piece);
    return joined<T>(pieces);
}

// The combination of this lane's state and those of the team's earlier lanes.
template <class Operation, class State> INLINE State scan_team(State state) {
#pragma unroll
    for (u32 distance = 1; distance < TEAM; distance *= 2) {
        State sum = Operation::combine(from_lane(lane_in_wave() - distance, state), state);
        state = lane_in_team() >= distance ? sum : state;
    }
    return state;
}

// Gives the combination of the earlier threads' states, and that of all. Every thread calls it.
template <class Operation, class State> INLINE Pair<State, State> scan_block(State state) {
    __shared__ State teams[TEAMS];
    state = scan_team<Operation>(state);
    __syncthreads();
    if (lane_in_team() == TEAM - 1) teams[team_in_block()] = state;
    __syncthreads();
    State before = Operation::none(), total = teams[0];
#pragma unroll
    for (u32 team = 1; team < TEAMS; team++) {
        before = team == team_in_block() ? total : before;
        total = Operation::combine(total, teams[team]);
    }
    State with_team = Operation::combine(before, from_lane(lane_in_wave() - 1, state));
    return {lane_in_team() > 0 ? with_team : before, total};
}
