; Inno Setup's recipe for the installer. packaging/build.py defines Version, Built and Icon.

[Setup]
AppId=Curvewright
AppName=Curvewright
AppVersion={#Version}
DefaultDirName={autopf}\Curvewright
DisableProgramGroupPage=yes
; Students seldom administer the machine that they work on.
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\curvewright-window.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"; Check: FileExists(ExpandConstant('{app}\curvewright-window.exe'))

[Files]
Source: "{#Built}\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\Curvewright"; Filename: "{app}\curvewright-window.exe"
Name: "{autoprograms}\Curvewright command line"; Filename: "{cmd}"; Parameters: "/K ""set PATH={app};%PATH%&& curvewright --help"""; WorkingDir: "%USERPROFILE%"

[Registry]
Root: HKA; Subkey: "Software\Classes\.cwproj"; ValueType: string; ValueData: "Curvewright.Project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Curvewright.Project"; ValueType: string; ValueData: "Curvewright project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Curvewright.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\curvewright-window.exe,0"
Root: HKA; Subkey: "Software\Classes\Curvewright.Project\shell\open\command"; ValueType: string; ValueData: """{app}\curvewright-window.exe"" ""%1"""

[Run]
Filename: "{app}\curvewright-window.exe"; Description: "Open Curvewright"; Flags: nowait postinstall skipifsilent
