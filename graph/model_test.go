package graph_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/servertest"
)

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	const people, steps, tinyInbox = 5, 200, 4
	tinyCaches := func(s *servertest.Settings) { s.CacheMB = 0.01 }
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d, node := start(t, manual, inboxSize(tinyInbox), pushLimit(2))
			s := &simulation{
				t: t, d: d, random: rand.New(rand.NewPCG(seed, 0)),
				nodes: []*servertest.Node{node, d.Node(t, manual, inboxSize(tinyInbox), pushLimit(2), tinyCaches)},
				model: community{private: map[string]bool{}, content: map[string]string{}},
			}
			for i := range people {
				s.users = append(s.users, node.User(t, fmt.Sprint("user", i)))
			}
			for step := range steps {
				s.history = fmt.Sprintf("step %d", step)
				s.step()
				s.checkFeed(s.someone())
				s.checkSight(s.someone(), s.someone())
			}
			for _, viewer := range s.users {
				s.checkFeed(viewer)
				for _, user := range s.users {
					s.checkSight(viewer, user)
				}
			}
			assertAuditPasses(t, d, tinyInbox)
			for _, source := range []feed.Source{feed.FromInbox, feed.FromBuild, feed.FromPull} {
				assert.Positive(t, s.nodes[0].Reads(t, source)+s.nodes[1].Reads(t, source), source)
			}
		})
	}
}

// simulation does the same things to a deployment and to a model of it.
type simulation struct {
	t      *testing.T
	d      *servertest.Deployment
	nodes  []*servertest.Node
	random *rand.Rand
	users  []caller
	model  community
	// history names the last step, for failure messages.
	history string
}

// someone returns a user on either node.
func (s *simulation) someone() caller { return pick(s.random, s.users).At(pick(s.random, s.nodes)) }

func (s *simulation) step() {
	me := s.someone()
	switch roll := s.random.IntN(100); {
	case roll < 25:
		blog := me.Publish(s.t, s.history)
		s.model.blogs.add(me.ID, blog)
		s.model.content[blog] = s.history
	case roll < 45:
		s.relate(me, "followUser", s.someone().ID)
	case roll < 62:
		s.relate(me, pick(s.random, []string{"unfollowUser", "acceptFollower", "removeFollower", "muteUser", "unmuteUser", "blockUser", "unblockUser"}), s.someone().ID)
	case roll < 69:
		s.answer(me)
	case roll < 84:
		s.touch(me, pick(s.random, []string{"likeBlog", "likeBlog", "unlikeBlog", "editBlog", "deleteBlog"}))
	case roll < 90:
		s.model.setPrivate(me.ID, !s.model.private[me.ID])
		setPrivate(s.t, me, s.model.private[me.ID])
	case roll < 91:
		me.Act(s.t, "deleteUser", me.ID)
		s.model.forget(me.ID)
		s.users[slices.IndexFunc(s.users, func(c caller) bool { return c.ID == me.ID })] = s.nodes[0].User(s.t, fmt.Sprint("new", s.random.Uint32()))
	case roll < 93:
		flushRedis(s.t, s.d)
	default:
		pick(s.random, s.nodes).DrainFanOut(s.t)
	}
	// On a busy machine, a request may have left its chore unfinished.
	for more := true; more; {
		more = stepChore(s.t, s.nodes[0])
	}
}

func (s *simulation) relate(me caller, mutation, them string) {
	s.history += fmt.Sprintf(", %s by %s of %s", mutation, me.ID, them)
	require.Equal(s.t, s.model.relate(me.ID, mutation, them), fault.CodeOf(tryAct(s.t, me, mutation, them)), s.history)
}

// answer accepts a request and lifts a block and a mute, which chance alone seldom hits.
func (s *simulation) answer(me caller) {
	if waiting := s.model.requests.to(me.ID); len(waiting) > 0 {
		s.relate(me, "acceptFollower", waiting[0])
	}
	if blocked := s.model.blocks.from(me.ID); len(blocked) > 0 {
		s.relate(me, "unblockUser", blocked[0])
	}
	if muted := s.model.mutes.from(me.ID); len(muted) > 0 {
		s.relate(me, "unmuteUser", muted[0])
	}
}

func (s *simulation) touch(me caller, mutation string) {
	if len(s.model.blogs) == 0 {
		return
	}
	blog, input := pick(s.random, s.model.blogs), ""
	if own := s.model.blogs.from(me.ID); len(own) > 0 && s.random.IntN(2) == 0 {
		blog = link{me.ID, pick(s.random, own)}
	}
	s.history += fmt.Sprintf(", %s by %s of %s", mutation, me.ID, blog.to)
	if mutation == "editBlog" {
		input = fmt.Sprintf(`input: {content: %q}`, s.history)
	}
	err := try(s.t, me, `mutation { %s(id: %q %s) { __typename } }`, mutation, blog.to, input)
	require.Equal(s.t, s.model.touch(me.ID, mutation, blog, s.history), fault.CodeOf(err), s.history)
}

func (s *simulation) checkFeed(viewer caller) {
	want := s.model.feed(viewer.ID, false)
	require.Equal(s.t, want, s.d.ExpectedFeed(s.t, viewer.ID), s.history)
	size := 1 + s.random.IntN(3)
	require.Equal(s.t, want[:min(size, len(want))], viewer.Feed(s.t, vars{"first": size}).IDs(), s.history)
	if s.random.IntN(2) == 0 {
		require.Equal(s.t, want, viewer.WholeFeed(s.t, 4*size), s.history)
		return
	}
	want = s.model.feed(viewer.ID, true)
	whole := viewer.Feed(s.t, vars{"first": 100, "includeOwn": true})
	require.Equal(s.t, want, whole.IDs(), s.history)
	if len(want) > 0 {
		i := s.random.IntN(min(len(want), 6))
		newer := viewer.Feed(s.t, vars{"last": size, "before": whole.Edges[i].Cursor, "includeOwn": true})
		require.Equal(s.t, want[max(i-size, 0):i], newer.IDs(), s.history)
	}
}

func (s *simulation) checkSight(viewer, user caller) {
	want, err := json.Marshal(s.model.sight(viewer.ID, user.ID))
	require.NoError(s.t, err)
	var data object
	viewer.Must(s.t, sightQuery, vars{"id": user.ID}, &data)
	sortUsers(data)
	got, err := json.Marshal(data)
	require.NoError(s.t, err)
	require.JSONEq(s.t, string(want), string(got), "%s: how %s sees %s", s.history, viewer.ID, user.ID)
}

// sortUsers sorts each list of users in a response, as requests that are accepted together have no order.
func sortUsers(value any) {
	switch value := value.(type) {
	case object:
		for _, field := range value {
			sortUsers(field)
		}
	case []any:
		for _, item := range value {
			sortUsers(item)
		}
		if len(value) > 0 && len(value[0].(object)) == 1 {
			slices.SortFunc(value, func(a, b any) int { return cmp.Compare(fmt.Sprint(a.(object)["id"]), fmt.Sprint(b.(object)["id"])) })
		}
	}
}
