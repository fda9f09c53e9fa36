package inbox

import (
	"context"
	"strconv"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
)

const followSetTTL = 10 * time.Minute

// present is a member of every follow set. Redis treats a missing set as an
// empty one, so only its place in an intersection proves that both existed.
const present model.UserID = 0

// FollowSet names whom a user followed at one version. Its members never change.
type FollowSet struct {
	Era     model.Era
	User    model.UserID
	Version int64
}

func (f FollowSet) key() string {
	return followSetPrefix(f.Era) + strconv.FormatInt(int64(f.User), 10) + ":" + strconv.FormatInt(f.Version, 10)
}

// followSetPrefix puts every set in one cluster slot, as SINTER requires.
func followSetPrefix(era model.Era) string {
	return prefix(era) + strconv.FormatInt(era.Generation, 10) + ":{follows}:follow:"
}

// Intersect returns the users in both sets, or false if either is not stored.
func (s *Store) Intersect(ctx context.Context, a, b FollowSet) (model.Users, bool) {
	reply, err := s.do(ctx, call{args: []any{"SINTER", a.key(), b.key()}})
	if err != nil {
		return nil, false
	}
	members, err := reply.Int64Slice()
	ids := make([]model.UserID, len(members))
	for i, id := range members {
		ids[i] = model.UserID(id)
	}
	both := model.SetOf(ids)
	return both.Without(present), err == nil && both.Has(present)
}

// StoreFollows keeps sets for a few minutes, if Redis will have them.
func (s *Store) StoreFollows(ctx context.Context, sets map[FollowSet]model.Users) {
	calls := make([]call, 0, len(sets))
	for set, members := range sets {
		args := append(make([]any, 0, len(members)+2), followSetTTL.Milliseconds(), int64(present))
		for _, id := range members {
			args = append(args, int64(id))
		}
		calls = append(calls, call{storeSetScript, []string{set.key()}, args})
	}
	s.calls.Add(int64(len(calls)))
	_, _ = s.pipeline(ctx, calls)
}
