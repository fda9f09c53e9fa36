package model

// Era names a stretch of the database's history that its changes describe in
// full. Nothing cached in one era is used in another.
type Era struct {
	// Incarnation differs between databases, and after a restart, a failover or a restore.
	Incarnation string
	// Generation rises with each import or repair.
	Generation int64
}
