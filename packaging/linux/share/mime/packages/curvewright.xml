<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-curvewright-project">
    <comment>Curvewright project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="curvewright"/>
    <glob pattern="*.cwproj"/>
  </mime-type>
</mime-info>
