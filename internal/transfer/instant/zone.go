package instant

import (
	"fmt"
	"time"
	_ "time/tzdata" // A container may have no zone files.
)

// ParseZone reads a zone's IANA name, or a fixed offset such as +08:00.
func ParseZone(name string) (*time.Location, error) {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; give a name such as Asia/Shanghai, or an offset such as +08:00", name)
	}
	return zone, nil
}
