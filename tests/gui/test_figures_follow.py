from curvewright.project.edits import project_edits
from curvewright.project.figures import page_of
from tests.project.test_figures import ADDRESS, DRAWN, PAGE, SECOND


def test_removing_a_fit_tells_of_its_figure_and_undo_brings_it_back(user):
    store = user.window.store
    store.reset(DRAWN)
    store.change("Remove", lambda it: project_edits.without_members(it, [it]))
    assert page_of(store.dataset.project, ADDRESS).subplots[0].shown == (SECOND,)
    notice = user.window.workspace.data_panel.task_bar.notice
    assert "In “Figure 1”, first is no longer shown." in notice.text
    user.undo()
    assert page_of(store.dataset.project, ADDRESS) == PAGE
