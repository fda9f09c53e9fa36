package inbox

import (
	"strconv"
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// A member is a blog's time and id. Their widths are fixed because Redis orders
// equal scores by their members' bytes. It repeats the score because printing
// scores would nearly double Redis's work on a read, and it is in base 36 to
// keep a full inbox under 4 KB.
const (
	memberBase  = 36
	timeWidth   = 9 // until the year 5188
	idWidth     = 8 // 2.8 trillion blogs
	memberWidth = timeWidth + idWidth
)

func member(p page.Position) string {
	return padded(int64(p.Time), timeWidth) + padded(int64(p.ID), idWidth)
}

func padded(n int64, width int) string {
	digits := strconv.FormatInt(n, memberBase)
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}

// parseMembers reads members that are joined without a separator, and must be newest first.
func parseMembers(text string) ([]page.Position, bool) {
	positions, previous := make([]page.Position, 0, len(text)/memberWidth), page.Top
	for ; len(text) >= memberWidth; text = text[memberWidth:] {
		time, timeErr := strconv.ParseUint(text[:timeWidth], memberBase, 63)
		id, idErr := strconv.ParseUint(text[timeWidth:memberWidth], memberBase, 63)
		p := page.Position{Time: model.Time(time), ID: model.BlogID(id)}
		if timeErr != nil || idErr != nil || !previous.NewerThan(p) {
			return nil, false
		}
		positions, previous = append(positions, p), p
	}
	return positions, text == ""
}
