"""Import-linter holds the layers apart. This holds the modules within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_imports_go_in_a_circle_even_inside_functions():
    graph = grimp.build_graph("curvewright", cache_dir=None)
    modules = graph.modules
    imports = {name: graph.find_modules_directly_imported_by(name) for name in modules}
    assert set(TopologicalSorter(imports).static_order()) >= set(modules)
