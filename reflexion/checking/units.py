"""Units of measurement, and the words for numbers and months."""

from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in the base unit of the kind. Units that do not convert are kinds of their own."""

    kind: str
    size: float = 1.0


_TABLE = """
percent 1: %, percent, per cent, pct, prozent, pour cent, por ciento
points 1: percentage point, percent point, pp
points 0.01: basis point, bps
length 1e-9: nm, nanometre, nanometer
length 1e-6: μm, micrometre, micrometer, micron
length 0.001: mm, millimetre, millimeter
length 0.01: cm, centimetre, centimeter
length 1: m, metre, meter, metern
length 1000: km, kilometre, kilometer, kilometern
length 0.0254: inch, inches
length 0.3048: ft, foot, feet, fuß
length 0.9144: yd, yard
length 1609.344: mi, mile, meilen
length 1852: nautical mile
area 1: m2, sq m, square metre, square meter
area 0.092903: ft2, sq ft, square foot, square feet, square-foot
area 1e6: km2, sq km, square kilometre, square kilometer
area 2589988: sq mi, square mile
area 4046.856: acre
area 1e4: ha, hectare
volume 0.001: ml, millilitre, milliliter
volume 1: l, litre, liter
volume 3.78541: gal, gallon
volume 1000: m3, cubic metre, cubic meter
mass 1e-6: μg, mcg, microgram
mass 0.001: mg, milligram
mass 1: g, gram
mass 1000: kg, kilo, kilogram
mass 1e6: tonne, ton, metric ton, tonnen
mass 28.3495: oz, ounce
mass 453.592: lb, lbs, pound
speed 1: km/h, kph, kmh, kilometres per hour, kilometers per hour, kilometres an hour
speed 1.609344: mph, miles per hour, miles an hour
speed 3.6: m/s, metres per second, meters per second
speed 1.852: knot
duration 0.001: ms, millisecond
duration 1: sec, second
duration 60: min, minute
duration 3600: h, hr, hour
duration 86400: day
duration 604800: week
duration 2629800: month
duration 31557600: yr, year
duration 315576000: decade
duration 3155760000: centuries
celsius 1: °c, ° c, degrees celsius, degrees c, degrees centigrade, celsius
fahrenheit 1: °f, ° f, degrees fahrenheit, degrees f, fahrenheit
kelvin 1: kelvin
degrees 1: °, degree
data 1: byte
data 1e3: kb, kilobyte
data 1e6: mb, megabyte
data 1e9: gb, gigabyte
data 1e12: tb, terabyte
power 1: watt, w
power 1e3: kw, kilowatt
power 1e6: mw, megawatt
power 1e9: gw, gigawatt
energy 1e3: kwh, kilowatt-hour, kilowatt hour
energy 1e6: mwh, megawatt-hour, megawatt hour
energy 1e9: gwh, gigawatt-hour, gigawatt hour
energy 1e12: twh, terawatt-hour, terawatt hour
frequency 1: hz, hertz
frequency 1e3: khz, kilohertz
frequency 1e6: mhz, megahertz
frequency 1e9: ghz, gigahertz
voltage 1: volt
voltage 1e3: kv, kilovolt
dollars 1: $, us$, usd, dollar, us dollar
euros 1: €, eur, euro
sterling 1: £, gbp, pounds sterling
yen 1: ¥, jpy, yen
yuan 1: cny, yuan
rupees 1: ₹, inr, rupee
francs 1: chf, franc
"""


def _read_table() -> dict[str, Unit]:
    units = {}
    for line in _TABLE.strip().splitlines():
        head, spellings = line.split(": ")
        kind, size = head.split()
        for spelling in spellings.split(", "):
            units[spelling] = Unit(kind, float(size))
            if spelling[-1].isalpha() and (len(spelling) > 3 or spelling in ("day", "ton", "hr")):
                units[spelling + "s"] = units[spelling]
    return units


UNITS = _read_table()

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * at for at, word in enumerate(_TENS.split())
}
ORDINAL_WORDS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "lakh": 10**5,
    "million": 10**6,
    "millionen": 10**6,
    "crore": 10**7,
    "billion": 10**9,
    "bn": 10**9,
    "milliarden": 10**9,
    "trillion": 10**12,
}
SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "tn": 10**12}

_MONTHS = (
    "january jan januar, february feb februar, march mar märz, april apr, may mai, june jun juni, "
    "july jul juli, august aug, september sep sept, october oct oktober, november nov, "
    "december dec dezember"
)
MONTHS = {
    spelling: number
    for number, spellings in enumerate(_MONTHS.split(", "), 1)
    for spelling in spellings.split()
}
