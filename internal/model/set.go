package model

import "slices"

// Set is a sorted list of distinct ids. Its methods never modify it, so it can
// be shared, and it costs eight bytes an id.
type Set[ID ~int64] []ID

// Users is a set of users.
type Users = Set[UserID]

// SetOf sorts ids in place and drops repeats.
func SetOf[ID ~int64](ids []ID) Set[ID] {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Has reports whether id is in the set.
func (s Set[ID]) Has(id ID) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

// With returns the set and id.
func (s Set[ID]) With(id ID) Set[ID] {
	i, found := slices.BinarySearch(s, id)
	if found {
		return s
	}
	return slices.Concat(s[:i], Set[ID]{id}, s[i:])
}

// Without returns the set less id.
func (s Set[ID]) Without(id ID) Set[ID] {
	i, found := slices.BinarySearch(s, id)
	if !found {
		return s
	}
	return slices.Concat(s[:i], s[i+1:])
}

// Minus returns the ids that are not in other.
func (s Set[ID]) Minus(other Set[ID]) Set[ID] {
	if len(s.Intersect(other)) == 0 {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), other.Has)
}

// Intersect returns the ids in both sets, in time that follows the smaller one.
func (s Set[ID]) Intersect(other Set[ID]) Set[ID] {
	if len(s) > len(other) {
		s, other = other, s
	}
	var both Set[ID]
	for _, id := range s {
		if other.Has(id) {
			both = append(both, id)
		}
	}
	return both
}
