package kind

// Extent describes how many of a kind's objects are known.
type Extent int

// The values are ordered from best to worst. If a rule needs several kinds, the worst value is the one that is
// reported.
const (
	Whole   Extent = iota // All objects are known. There may be none.
	NoAPI                 // The cluster does not serve this kind, so it has no objects of this kind.
	Partial               // Some objects are known, and others are known to be missing.
	Missing               // The dump does not contain this kind, or the reader has no permission to list it.
	Stale                 // The running guard cannot confirm that its cached objects are up to date.
)

// Coverage describes whether all objects of a kind are known.
type Coverage struct {
	Extent Extent
	// Why explains what is missing. It is shown to users inside a longer sentence, so it starts in lower case and has
	// no full stop.
	Why string
}

// IsIncomplete reports whether the cluster may have objects that are not known.
func (c Coverage) IsIncomplete() bool { return c.Extent >= Partial }

// Worse returns the coverage with the worse Extent. It returns c if they are equal.
func (c Coverage) Worse(other Coverage) Coverage {
	if other.Extent > c.Extent {
		return other
	}
	return c
}

// CoverageByKind holds the coverage of the kinds that one part of a snapshot was built from.
//
// It can differ from the coverage that the reader reported. For example, the snapshot may find that a dump omits
// objects that other objects refer to, or that a missing kind is not needed.
type CoverageByKind map[*Resource]Coverage

// Add records that a kind has missing data. It does nothing if an equal or worse Extent is already recorded.
func (c CoverageByKind) Add(resource *Resource, extent Extent, why string) {
	c[resource] = c[resource].Worse(Coverage{Extent: extent, Why: why})
}
