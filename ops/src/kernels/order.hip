// An unsigned number that is ordered as the key is. NaN comes last, and the two zeros are equal.
template <class K> INLINE Ring<Bits<sizeof(K)>> order_of(K key) {
    using Order = Ring<Bits<sizeof(K)>>;
    constexpr Order SIGN = Order(1) << (8 * sizeof(K) - 1);
    Order bits = __builtin_bit_cast(Bits<sizeof(K)>, key);
    if constexpr (is_integer<K>) return __is_signed(K) ? bits ^ SIGN : bits;
    else return is_nan(widen(key)) ? SIGN | (SIGN - 1) : bits & SIGN ? SIGN - (bits ^ SIGN) : bits | SIGN;
}
