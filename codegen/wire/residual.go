package wire

import (
	"math"

	"github.com/tickwire/tickwire/internal/seam"
)

// A residualSeam lets prediction carry what Quant rounds away, and lets one build read what another wrote.
type residualSeam = seam.Seam[seam.Codec]

const residualsPerStep = 1 << 16

// noteResidual keeps what rounding has lost, in steps.
func (w *Writer) noteResidual(lost float64) {
	if list := seam.Own(&w.residualSeam).Residuals; list != nil {
		*list = append(*list, int16(min(max(math.Round(lost*residualsPerStep), -math.MaxInt16), math.MaxInt16)))
	}
}

// takeResidual returns what to add to the next quantised float, in steps.
func (r *Reader) takeResidual() float64 {
	list := seam.Own(&r.residualSeam).Residuals
	if list == nil || len(*list) == 0 {
		return 0
	}
	residual := (*list)[0]
	*list = (*list)[1:]
	return float64(residual) / residualsPerStep
}
