"""From the map to the predictor, and back."""

import numpy as np

from habitat_heightnav.agents.goals import Point, Situation
from habitat_heightnav.agents.networks.models import Design, Model
from habitat_heightnav.agents.networks.window import category_layers, geometry_layers
from habitat_heightnav.mapping.semantic_map import SemanticMap


def predictor_input(design: Design, on: SemanticMap, robot_m: Point) -> np.ndarray:
    return design.window(robot_m).draw(on, [*geometry_layers(on, robot_m), *category_layers(on, design.categories)])


def predict(model: Model, now: Situation, on: SemanticMap) -> np.ndarray:
    """The chance that the target covers each cell of `on`, (R, C) float32."""
    robot_m, design = now.frame.pose.xy_m, model.design
    logits = model(predictor_input(design, now.map, robot_m))[0][0, design.target_number(now.target)]
    return design.window(robot_m).spread(on, logits.sigmoid().cpu().numpy())
