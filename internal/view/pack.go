package view

import (
	"strings"

	"github.com/tributary-feed/tributary/internal/model"
)

// A page reads dozens of rows that lie all over the heap, and following their
// pointers costs more than writing their JSON. So the texts that pages show
// share one allocation, and the header of an optional one lies in its row.

func packBlog(blog model.Blog) *model.Blog {
	row := &struct {
		model.Blog
		title string
	}{Blog: blog}
	row.Title = moveInto(&row.title, row.Title)
	join(&row.title, &row.Content)
	return &row.Blog
}

func packUser(user model.User) *model.User {
	row := &struct {
		avatarURL string
		model.User
	}{User: user}
	row.AvatarURL = moveInto(&row.avatarURL, row.AvatarURL)
	join(&row.Handle, &row.Name, &row.avatarURL, &row.HandleKey, &row.Bio)
	return &row.User
}

func moveInto(place, text *string) *string {
	if text == nil {
		return nil
	}
	*place = *text
	return place
}

// join makes texts adjacent parts of one string.
func join(texts ...*string) {
	parts := make([]string, len(texts))
	for i, text := range texts {
		parts[i] = *text
	}
	rest := strings.Join(parts, "")
	for _, text := range texts {
		*text, rest = rest[:len(*text)], rest[len(*text):]
	}
}
