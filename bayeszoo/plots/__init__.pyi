from . import style as style
from .bands import regression as regression, weight_space as weight_space
from .contours import joint as joint, simplex as simplex
from .intervals import forest as forest
from .learning import (
    densities as densities,
    sequence as sequence,
    trajectory as trajectory,
    updating as updating,
)
from .methods_curves import (
    bayes_rule as bayes_rule,
    code_lengths as code_lengths,
    degree_scores as degree_scores,
    error_reject as error_reject,
    maximum_entropy as maximum_entropy,
    point_predictions as point_predictions,
    reconstructions as reconstructions,
    spectrum as spectrum,
    training_curve as training_curve,
)
from .methods_data import (
    decision_regions as decision_regions,
    density_estimate as density_estimate,
    perceptron_path as perceptron_path,
)
from .mixtures import component_images as component_images, ellipses as ellipses, em_steps as em_steps
from .overviews import overview as overview
from .predictions import predictive as predictive
