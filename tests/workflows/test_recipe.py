from hftools.models.names import find_model
from hftools.workflows.training import find_recipe
from tests.tiny import save_tiny_model


def encoder_defaults(folder, **sizes):
    recipe, model = find_recipe("hasoc_task1"), str(save_tiny_model(folder, "bert", **sizes))
    return recipe.flags_for(find_model(model, recipe.task), recipe.task, {"model": model, "use_cpu": True})


def test_a_deeper_encoder_takes_smaller_steps_on_a_fuller_gradient(tmp_path):
    shallow, deep = (encoder_defaults(tmp_path / str(depth), num_hidden_layers=depth) for depth in (6, 24))
    assert deep["learning_rate"] < shallow["learning_rate"]
    assert shallow["backward_share"] < deep["backward_share"] < 1


def test_a_narrow_encoder_takes_larger_steps(tmp_path):
    narrow, wide = (encoder_defaults(tmp_path / str(width), hidden_size=width) for width in (384, 512))
    assert narrow["learning_rate"] == 2 * wide["learning_rate"]
