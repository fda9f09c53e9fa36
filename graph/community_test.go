package graph_test

import (
	"slices"

	"github.com/tributary-feed/tributary/internal/fault"
)

// community is the product's rules, written as plainly as possible and sharing
// no code with the server.
type community struct {
	private map[string]bool
	// blogs leads from authors to their blogs, and likes from users to blogs.
	follows, requests, mutes, blocks, blogs, likes relation
	content                                        map[string]string
}

type link struct{ from, to string }

// relation is in order of creation.
type relation []link

func (r relation) has(from, to string) bool { return slices.Contains(r, link{from, to}) }

func (r *relation) add(from, to string) {
	if !r.has(from, to) {
		*r = append(*r, link{from, to})
	}
}

func (r *relation) remove(from, to string) {
	*r = slices.DeleteFunc(*r, func(l link) bool { return l == link{from, to} })
}

func (r *relation) forget(id string) {
	*r = slices.DeleteFunc(*r, func(l link) bool { return l.from == id || l.to == id })
}

// from lists where an id leads, newest first.
func (r relation) from(id string) (found []string) {
	for _, l := range slices.Backward(r) {
		if l.from == id {
			found = append(found, l.to)
		}
	}
	return found
}

// to lists what leads to an id, newest first.
func (r relation) to(id string) (found []string) {
	for _, l := range slices.Backward(r) {
		if l.to == id {
			found = append(found, l.from)
		}
	}
	return found
}

func (c *community) inBlock(a, b string) bool { return c.blocks.has(a, b) || c.blocks.has(b, a) }

func (c *community) seesProfile(viewer, user string) bool {
	return !c.blocks.has(user, viewer) || c.blocks.has(viewer, user)
}

func (c *community) canRead(viewer, user string) bool {
	return viewer == user || (!c.inBlock(viewer, user) && (!c.private[user] || c.follows.has(viewer, user)))
}

// relate applies a mutation that takes a user, and returns the code of its error, if any.
func (c *community) relate(me, mutation, them string) fault.Code {
	if mutation != "blockUser" && !c.seesProfile(me, them) {
		return fault.NotFound
	}
	if me == them && slices.Contains([]string{"followUser", "muteUser", "blockUser"}, mutation) {
		return fault.BadUserInput
	}
	switch mutation {
	case "followUser":
		switch {
		case c.blocks.has(me, them):
			return fault.Forbidden
		case c.canRead(me, them):
			c.follows.add(me, them)
		default:
			c.requests.add(me, them)
		}
	case "acceptFollower":
		if !c.requests.has(them, me) && !c.follows.has(them, me) {
			return fault.NotFound
		}
		c.requests.remove(them, me)
		c.follows.add(them, me)
	case "unfollowUser":
		c.sever(me, them)
	case "removeFollower":
		c.sever(them, me)
	case "muteUser":
		c.mutes.add(me, them)
	case "unmuteUser":
		c.mutes.remove(me, them)
	case "blockUser":
		c.blocks.add(me, them)
		c.sever(me, them)
		c.sever(them, me)
	case "unblockUser":
		c.blocks.remove(me, them)
	}
	return ""
}

func (c *community) sever(follower, followee string) {
	c.follows.remove(follower, followee)
	c.requests.remove(follower, followee)
}

// touch applies a mutation that takes a blog, and returns the code of its error, if any.
func (c *community) touch(me, mutation string, blog link, content string) fault.Code {
	switch visible := c.canRead(me, blog.from); {
	case !visible && mutation == "deleteBlog":
	case !visible:
		return fault.NotFound
	case mutation == "likeBlog":
		c.likes.add(me, blog.to)
	case mutation == "unlikeBlog":
		c.likes.remove(me, blog.to)
	case me != blog.from:
		return fault.Forbidden
	case mutation == "editBlog":
		c.content[blog.to] = content
	default:
		c.forget(blog.to)
	}
	return ""
}

func (c *community) setPrivate(user string, private bool) {
	if c.private[user] = private; !private {
		for _, requester := range c.requests.to(user) {
			c.relate(user, "acceptFollower", requester)
		}
	}
}

// forget deletes a blog, or a user with their blogs.
func (c *community) forget(id string) {
	for _, blog := range c.blogs.from(id) {
		c.forget(blog)
	}
	for _, r := range []*relation{&c.follows, &c.requests, &c.mutes, &c.blocks, &c.blogs, &c.likes} {
		r.forget(id)
	}
}

func (c *community) feed(viewer string, includeOwn bool) []string {
	feed := []string{}
	for _, blog := range slices.Backward(c.blogs) {
		if (c.follows.has(viewer, blog.from) && !c.mutes.has(viewer, blog.from)) || (includeOwn && blog.from == viewer) {
			feed = append(feed, blog.to)
		}
	}
	return feed
}

// sightQuery asks for all that sight predicts.
const sightQuery = `query($id: ID!) {
	followRequests { ...List } mutedUsers { ...List } blockedUsers { ...List }
	user(id: $id) {
		isPrivate blogCount followerCount followingCount
		viewerCanRead viewerIsFollowing viewerHasRequested viewerIsMuting viewerIsBlocking followsViewer requestedViewer
		followers { ...List } following { ...List } commonFollows { ...List } knownFollowers { ...List }
		blogs(first: 100) { totalCount nodes { id content likeCount viewerHasLiked likers { ...List } } }
	}
}
fragment List on UserConnection { totalCount nodes { id } }`

type object = map[string]any

// sight returns the answer to sightQuery, with each list of users sorted.
func (c *community) sight(viewer, user string) object {
	list := func(users []string, keep func(string) bool) object {
		nodes := []object{}
		for _, id := range slices.Sorted(slices.Values(users)) {
			if keep(id) {
				nodes = append(nodes, object{"id": id})
			}
		}
		return object{"totalCount": len(nodes), "nodes": nodes}
	}
	listed := func(id string) bool { return !c.inBlock(viewer, id) }
	sight := object{
		"followRequests": list(c.requests.to(viewer), listed),
		"mutedUsers":     list(c.mutes.from(viewer), listed),
		"blockedUsers":   list(c.blocks.from(viewer), func(string) bool { return true }),
		"user":           nil,
	}
	if !c.seesProfile(viewer, user) {
		return sight
	}
	canRead := c.canRead(viewer, user)
	shown := func(id string) bool { return canRead && listed(id) }
	followed := func(id string) bool { return shown(id) && c.follows.has(viewer, id) }
	blogs := []object{}
	for _, id := range c.blogs.from(user) {
		if canRead {
			blogs = append(blogs, object{
				"id": id, "content": c.content[id],
				"likeCount": len(c.likes.to(id)), "viewerHasLiked": c.likes.has(viewer, id), "likers": list(c.likes.to(id), listed),
			})
		}
	}
	followers, following := c.follows.to(user), c.follows.from(user)
	sight["user"] = object{
		"isPrivate": c.private[user], "viewerCanRead": canRead,
		"blogCount": len(c.blogs.from(user)), "followerCount": len(followers), "followingCount": len(following),
		"viewerIsFollowing": c.follows.has(viewer, user), "followsViewer": c.follows.has(user, viewer),
		"viewerHasRequested": c.requests.has(viewer, user), "requestedViewer": c.requests.has(user, viewer),
		"viewerIsMuting": c.mutes.has(viewer, user), "viewerIsBlocking": c.blocks.has(viewer, user),
		"followers": list(followers, shown), "following": list(following, shown),
		"commonFollows": list(following, followed), "knownFollowers": list(followers, followed),
		"blogs": object{"totalCount": len(blogs), "nodes": blogs},
	}
	return sight
}
