package kind

// Extent tells how much of a kind is known.
type Extent int

// The extents. Where a rule needs several kinds, the latest in this list explains its gap.
const (
	Whole   Extent = iota // all objects are known, even if there are none
	NoAPI                 // the cluster does not serve the kind, and so has none
	Partial               // some are known, and others are known to be missing
	Missing               // the dump lacks the kind, or the reader may not list it
	Stale                 // the running guard cannot show that its view of the kind is current
)

// Coverage tells whether all objects of a kind are known, and if not, why.
type Coverage struct {
	Extent Extent
	Why    string
}

// IsIncomplete reports whether the cluster may have objects that are not known.
func (c Coverage) IsIncomplete() bool { return c.Extent >= Partial }

// Worse returns whichever coverage knows less. Of equals it returns c.
func (c Coverage) Worse(other Coverage) Coverage {
	if other.Extent > c.Extent {
		return other
	}
	return c
}

// CoverageByKind is what a part of a snapshot has found out about the coverage of the kinds that it was built from.
// It can know more than their reader: that a dump lacks objects that others point to, or that a missing kind is not needed.
type CoverageByKind map[*Resource]Coverage

// Add notes that not all of a kind is known, unless as much has been noted already.
func (g CoverageByKind) Add(resource *Resource, extent Extent, why string) {
	g[resource] = g[resource].Worse(Coverage{Extent: extent, Why: why})
}
