"""The numbers that people and programs write for a missing value."""

import re

# 0; small negatives; 99, 998, 9999.9, -888 and the like; negative powers of ten; the ends of integer types.
_CODE = re.compile(r"0|-\d|-?(9+[6-9]|77+|88+)(\.9+)?|9\.99+|-10+|255|65535|-?3276[78]|-?214748364[78]|4294967295")


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value + 0.0:.15g}"))
