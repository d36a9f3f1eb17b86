package issue

// Metadata of an issue that came from another project: its former qualified ref, and the links that could not move with it.
const (
	MovedFromKey  = "moved_from"
	MovedLinksKey = "moved_links"
)
