package sql

import (
	"fmt"
	"strings"
)

// Limits of type modifiers.
const (
	// MaxTimePrecision is the most digits of a second that a time keeps.
	MaxTimePrecision    = 6
	maxLength           = 10 << 20
	maxNumericPrecision = 1000
	// lengthHeader is added to the modifiers of strings and numerics.
	lengthHeader = 4
	anyPrecision = 0xFFFF
)

// IntervalFields is the set of fields that an interval type is restricted to,
// with the bits that the grammar gives them.
type IntervalFields int32

// The fields of an interval type.
const (
	MonthField  IntervalFields = 1 << 1
	YearField   IntervalFields = 1 << 2
	DayField    IntervalFields = 1 << 3
	HourField   IntervalFields = 1 << 10
	MinuteField IntervalFields = 1 << 11
	SecondField IntervalFields = 1 << 12
	AllFields   IntervalFields = 0x7FFF
)

var intervalFieldNames = map[IntervalFields]string{
	AllFields:                          "",
	YearField:                          " year",
	MonthField:                         " month",
	DayField:                           " day",
	HourField:                          " hour",
	MinuteField:                        " minute",
	SecondField:                        " second",
	YearField | MonthField:             " year to month",
	DayField | HourField:               " day to hour",
	DayField | HourField | MinuteField: " day to minute",
	DayField | HourField | MinuteField | SecondField: " day to second",
	HourField | MinuteField:                          " hour to minute",
	HourField | MinuteField | SecondField:            " hour to second",
	MinuteField | SecondField:                        " minute to second",
}

// WithModifiers returns t with the numbers written after its name, as the
// grammar gives them: numeric(10, 2), varchar(5), or an interval's field mask
// and precision.
func (t Type) WithModifiers(args ...int32) (Type, error) {
	if len(args) == 0 {
		return t.Base(), nil
	}
	var typmod int32
	var err error
	kind := t.Kind
	if t.Definition() != nil {
		kind = 0 // A domain takes no modifier, whatever its base type does.
	}
	switch kind {
	case Varchar, Character:
		typmod, err = lengthModifier(t.Kind, args)
	case Numeric:
		typmod, err = numericModifier(args)
	case Bit, Varbit:
		typmod, err = bitLengthModifier(t.Kind, args)
	case Time, Timetz, Timestamp, Timestamptz:
		typmod, err = precisionModifier(t.Kind, args)
	case Interval:
		typmod, err = intervalModifier(args)
	default:
		err = Errorf(SyntaxError, `type modifier is not allowed for type "%s"`, t.Elem().Name())
	}
	return t.WithTypmod(typmod), err
}

func lengthModifier(k Kind, args []int32) (int32, error) {
	return args[0] + lengthHeader, checkLength(k, args, maxLength)
}

func bitLengthModifier(k Kind, args []int32) (int32, error) {
	return args[0], checkLength(k, args, 8*maxLength)
}

func checkLength(k Kind, args []int32, limit int32) error {
	name := strings.TrimPrefix(k.Type().Name(), "bp")
	switch {
	case len(args) != 1:
		return Errorf(InvalidParameterValue, "invalid type modifier")
	case args[0] < 1:
		return Errorf(InvalidParameterValue, "length for type %s must be at least 1", name)
	case args[0] > limit:
		return Errorf(InvalidParameterValue, "length for type %s cannot exceed %d", name, limit)
	}
	return nil
}

func numericModifier(args []int32) (int32, error) {
	precision, scale := args[0], int32(0)
	if len(args) > 1 {
		scale = args[1]
	}
	switch {
	case len(args) > 2:
		return 0, Errorf(InvalidParameterValue, "invalid NUMERIC type modifier")
	case precision < 1 || precision > maxNumericPrecision:
		return 0, Errorf(InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d",
			precision, maxNumericPrecision)
	case scale < -maxNumericPrecision || scale > maxNumericPrecision:
		return 0, Errorf(InvalidParameterValue, "NUMERIC scale %d must be between %d and %d",
			scale, -maxNumericPrecision, maxNumericPrecision)
	}
	return (precision<<16 | scale&0x7FF) + lengthHeader, nil
}

func precisionModifier(k Kind, args []int32) (int32, error) {
	switch {
	case len(args) != 1:
		return 0, Errorf(InvalidParameterValue, "invalid type modifier")
	case args[0] < 0:
		return 0, Errorf(InvalidParameterValue, "%s(%d) precision must not be negative",
			strings.ToUpper(k.Type().Name()), args[0])
	}
	return min(args[0], MaxTimePrecision), nil
}

func intervalModifier(args []int32) (int32, error) {
	fields := IntervalFields(args[0])
	if _, ok := intervalFieldNames[fields]; !ok || len(args) > 2 {
		return 0, Errorf(InvalidParameterValue, "invalid INTERVAL type modifier")
	}
	if len(args) == 2 {
		precision, err := precisionModifier(Interval, args[1:])
		return args[0]<<16 | precision, err
	}
	if fields == AllFields {
		return -1, nil
	}
	return args[0]<<16 | anyPrecision, nil
}

// Length returns the n of varchar(n) or char(n), if the type has one.
func (t Type) Length() (n int, ok bool) {
	return int(t.Typmod() - lengthHeader), t.Typmod() >= lengthHeader
}

// PrecisionScale returns the p and s of numeric(p, s), if the type has them.
func (t Type) PrecisionScale() (precision, scale int, ok bool) {
	m := t.Typmod() - lengthHeader
	return int(m >> 16), int(m&0x7FF^0x400) - 0x400, m >= 0
}

// TimePrecision returns the digits of a second that a time, timestamp or
// interval type keeps, and whether they were declared.
func (t Type) TimePrecision() (digits int, declared bool) {
	if p := t.Typmod() & anyPrecision; p != anyPrecision {
		return int(p), true
	}
	return MaxTimePrecision, false
}

// IntervalFields returns the fields that an interval type keeps.
func (t Type) IntervalFields() IntervalFields {
	if t.Mod == 0 {
		return AllFields
	}
	return IntervalFields(t.Typmod()>>16) & AllFields
}

// modifierText spells the modifier of a scalar type that has one.
func (t Type) modifierText() string {
	switch t.Kind {
	case Varchar, Character:
		if n, ok := t.Length(); ok {
			return fmt.Sprintf("(%d)", n)
		}
	case Numeric:
		if precision, scale, ok := t.PrecisionScale(); ok {
			return fmt.Sprintf("(%d,%d)", precision, scale)
		}
	case Time, Timetz, Timestamp, Timestamptz, Bit, Varbit:
		return fmt.Sprintf("(%d)", t.Typmod())
	case Interval:
		text := intervalFieldNames[t.IntervalFields()]
		if digits, ok := t.TimePrecision(); ok {
			text += fmt.Sprintf("(%d)", digits)
		}
		return text
	default:
	}
	return ""
}
