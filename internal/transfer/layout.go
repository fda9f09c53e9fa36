package transfer

import (
	"encoding/json"
	"slices"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/transfer/merge"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

// layout is the columns of a kind of file, and how they make a row.
type layout struct {
	required, optional []string
	decode             func(*fields) merge.Row
}

var layouts = map[merge.Kind]layout{
	merge.Users: {
		[]string{"id"},
		[]string{"handle", "name", "bio", "avatar_url", "is_private", "data", "created_at", "password_hash"},
		decodeUser,
	},
	merge.Blogs: {
		[]string{"id", "author_id", "published_at"},
		[]string{"title", "content", "image_urls", "data", "edited_at"},
		decodeBlog,
	},
	merge.Follows: {[]string{"follower_id", "followee_id"}, []string{"created_at", "pending"}, decodeFollow},
	merge.Likes:   {[]string{"user_id", "blog_id"}, []string{"created_at"}, decodeLike},
	merge.Mutes:   {[]string{"user_id", "target_id"}, []string{"created_at"}, decodeMuteOrBlock},
	merge.Blocks:  {[]string{"user_id", "target_id"}, []string{"created_at"}, decodeMuteOrBlock},
}

func (l layout) columns() []table.Column {
	var columns []table.Column
	for i, name := range slices.Concat(l.required, l.optional) {
		columns = append(columns, table.Column{Name: name, Required: i < len(l.required)})
	}
	return columns
}

func decodeUser(f *fields) merge.Row {
	user := merge.User{
		Key:          f.id(),
		Handle:       optional(f.word("handle")),
		Name:         f.text("name"),
		Bio:          valueOf(f.text("bio")),
		AvatarURL:    optional(f.value("avatar_url")),
		IsPrivate:    f.boolean("is_private"),
		Data:         f.data("data"),
		CreatedAt:    f.time("created_at"),
		PasswordHash: f.passwordHash("password_hash"),
	}
	profile := model.Profile{Handle: valueOf(user.Handle), Name: valueOf(user.Name), Bio: user.Bio, AvatarURL: user.AvatarURL, Data: user.Data}
	if user.Handle == nil {
		profile.Handle = model.NewHandle()
	}
	key, err := profile.Validate()
	f.check(err)
	user.HandleKey = key
	return user
}

func decodeBlog(f *fields) merge.Row {
	blog := merge.Blog{Key: f.id(), Author: f.key("author_id"), PublishedAt: f.time("published_at"), EditedAt: f.time("edited_at")}
	if blog.PublishedAt == nil {
		f.missing("published_at")
	}
	body := model.Body{Title: f.text("title"), Content: valueOf(f.text("content")), ImageURLs: f.list("image_urls"), Data: f.data("data")}
	f.check(body.Validate())
	blog.Title, blog.Content, blog.Data = body.Title, body.Content, body.Data
	if len(body.ImageURLs) > 0 {
		images, _ := json.Marshal(body.ImageURLs) // Strings cannot fail.
		blog.ImageURLs = new(model.JSON(images))
	}
	return blog
}

func decodeFollow(f *fields) merge.Row {
	follow := betweenUsers(f, "follower_id", "followee_id")
	follow.Pending = f.boolean("pending")
	return follow
}

func decodeMuteOrBlock(f *fields) merge.Row { return betweenUsers(f, "user_id", "target_id") }

func decodeLike(f *fields) merge.Row { return decodeLink(f, "user_id", "blog_id") }

func betweenUsers(f *fields, source, target string) merge.Link {
	link := decodeLink(f, source, target)
	if link.Source == link.Target {
		f.refuse(target, "%q is the same user at both ends; nobody follows, mutes or blocks themselves", link.Target)
	}
	return link
}

func decodeLink(f *fields, source, target string) merge.Link {
	return merge.Link{Source: f.key(source), Target: f.key(target), CreatedAt: f.time("created_at")}
}

func valueOf(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
