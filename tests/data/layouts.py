"""Files in the layouts of many instruments and programs, written here around made-up numbers.

Each row template is filled in with x, y and z, twelve times. In a layout, ``ROWS`` marks the place.
"""

from typing import NamedTuple

import numpy as np

X = 10 + 0.5 * np.arange(12)
Y = np.array([3.25, 4.5, -1.75, 8.0, 6.25, 2.5, 9.75, -0.5, 7.25, 5.0, 1.5, 11.25])
Z = np.array([0.25, 0.5, 0.75, 0.25, 0.5, 0.25, 0.75, 0.5, 0.25, 0.5, 0.75, 0.5])
STEPS = np.arange(12.0)


class Layout(NamedTuple):
    text: str
    row: str
    x_title: str | None
    y_title: str | None
    x: np.ndarray = X
    y: np.ndarray = Y
    sigma: np.ndarray | None = None
    comma: bool = False
    suffix: str = ".txt"

    def write(self, folder):
        rows = "\n".join(
            self.row.format(x=x, y=y, z=z, i=i, n=i + 1, c=int(4 * y + 10))
            for i, (x, y, z) in enumerate(zip(X, Y, Z, strict=True))
        )
        if self.comma:
            rows = rows.replace(".", ",").replace("·", ".")
        path = folder / f"measured{self.suffix}"
        path.write_text(self.text.replace("ROWS", rows), encoding="utf-8")
        return path


COUNTS = 4 * Y + 10

LAYOUTS = {
    "Tektronix MSO": Layout(
        "Model,MSO54\nFirmware Version,1.8\n\nWaveform Type,ANALOG\nHorizontal Units,s\n"
        "Sample Interval,0.5\nRecord Length,12\nVertical Units,V\n,\nLabel,\nTIME,CH1\nROWS\n",
        "{x:e},{y}",
        "TIME (s)",
        "CH1 (V)",
    ),
    "LeCroy": Layout(
        "LECROYWR8254,41234,Waveform\nSegments,1,SegmentSize,12\n"
        "Segment,TrigTime,TimeSinceSegment1\n#1,12-Mar-2021 10:15:02,0\nTime,Ampl\nROWS\n",
        "{x},{y}",
        "Time",
        "Ampl",
    ),
    "Rigol with the step in the header": Layout(
        "CH1(V),t0 = -6e-03s, tInc = 2e-06s,\nROWS\n",
        "{y:e},,",
        "Time (s)",
        "CH1 (V)",
        x=-6e-3 + 2e-6 * STEPS,
    ),
    "Rohde & Schwarz scope": Layout("in s,C1 in V\nROWS\n", "{x:E},{y:E}", None, "C1 (V)"),
    "Rohde & Schwarz analyser": Layout(
        "Type;FSV-7;\nVersion;3.40;\nCenter Freq;1000000000;Hz\nSpan;3000000;Hz\nRBW;30000;Hz\n"
        "x-Axis;LIN;\nx-Unit;Hz;\ny-Unit;dBm;\nTrace;1;\nDetector;AUTOPEAK;\nValues;12;\nROWS\n",
        "{x};{y};",
        "x (Hz)",
        "y (dBm)",
    ),
    "Yokogawa": Layout(
        '"Header Size",15\n"Model Name","DLM2000"\n"TraceName","CH1"\n"BlockSize",12\n'
        '"VUnit","V"\n"SampleRate",1250000.0\n"HResolution",8.0E-07\n"HOffset",-5.0E-03\n'
        '"HUnit","s"\n"Date","2020/02/11"\n"Time","10:12:13.5"\n\nROWS\n',
        ",{y:E}",
        "Time (s)",
        None,
        x=-5e-3 + 8e-7 * STEPS,
    ),
    "Digilent WaveForms": Layout(
        "#Digilent WaveForms Oscilloscope Acquisition\n#Date Time: 2022-03-04 10:11:12.123\n"
        "#Sample rate: 2Hz\n#Samples: 12\n#Trigger: Source: Channel 1 Level: 0 V\n\n"
        "Time (s),Channel 1 (V),Channel 2 (V)\nROWS\n",
        "{x},{y},{z}",
        "Time (s)",
        "Channel 1 (V)",
    ),
    "Keysight network analyser": Layout(
        "!CSV A.01.01\n!Keysight Technologies,N5227A,US1,A.10\n\nBEGIN CH1_DATA\n"
        "Freq(Hz),S21(DB),S21(DEG)\nROWS\nEND\n",
        "{x},{y},{z}",
        "Freq (Hz)",
        None,
    ),
    "Keysight logger": Layout(
        "Name:,Data INSTR\nTotal Channels:,2\nChannel,Name,Function,Range,Gain,Offset\n"
        "101,,Temp (Type K),None,1,0\n102,,DC Voltage,Auto,1,0\n"
        "Scan,Time,101 (C),Alarm 101,102 (VDC),Alarm 102\nROWS\n",
        "{n},3/14/2021 10:15:{i:02}:250,{y},0,{z},0",
        "Time (s)",
        "101 (C)",
        x=STEPS,
    ),
    "Campbell TOA5": Layout(
        '"TOA5","Station","CR1000","1234","Std.32","CPU:a.CR1","555","Table1"\n'
        '"TIMESTAMP","RECORD","AirT_Avg","Batt"\n"TS","RN","Deg C","Volts"\n"","","Avg","Smp"\n'
        "ROWS\n",
        '"2022-05-01 00:{i:02}:00",{i},{y},{z}',
        None,
        "AirT_Avg (Deg C)",
        x=60 * STEPS,
    ),
    "HOBO": Layout(
        '"Plot Title: pond"\n"#","Date Time, GMT-04:00","Temp, °C (LGR S/N: 1012)",'
        '"Coupler Attached","End Of File"\nROWS\n13,07/21/19 02:12:00 PM,,Logged,Logged\n',
        "{n},07/21/19 02:{i:02}:00 PM,{y},,",
        None,
        None,
        x=60 * np.arange(13.0),
        y=np.r_[Y, np.nan],
    ),
    "Lascar": Layout(
        "EasyLog,Time,Celsius(°C),Humidity(%rh),Serial Number\nROWS\n",
        "{n},2021-06-01 12:{i:02}:00,{y},{z}",
        "Time (s)",
        "Celsius (°C)",
        x=60 * STEPS,
    ),
    "German logger": Layout(
        "Gerät: 174H\n\nNr.;Datum;Uhrzeit;Temperatur [°C];Feuchte [%rF]\nROWS\n",
        "{n};03·04·2021;08:{i:02};{y};{z}",
        None,
        "Temperatur (°C)",
        x=60 * STEPS,
        comma=True,
    ),
    "Thorlabs power meter": Layout(
        "PM100D  SN:P001  Firmware: 2.4.0\nWave 633nm\nRange auto\nROWS\n",
        "14.03.2021 10:15:{i:02}.500 \t{y:E}\tW",
        "Time (s)",
        "y (W)",
        x=STEPS,
    ),
    "Thorlabs spectrometer": Layout(
        "#Thorlabs FTS\n[SpectrumHeader]\n#Date;20200312\n#Time;14221007\n#XAxisUnit;nm_air\n"
        "#IntegrationTime;10.0\n[Data]\nROWS\n[EndOfFile]\n",
        "{x:e};{y:e}",
        None,
        None,
    ),
    "Avantes": Layout(
        "lamp\nIntegration time [ms]:   5,000\nAveraging Nr. [scans]: 10\n"
        "Data measured with spectrometer [name]: 1234U1\nWave   ;Sample   ;Dark\n"
        "[nm]   ;[counts] ;[counts]\n\nROWS\n",
        "{x:7.2f};{y:9.3f};{z:9.3f}",
        "Wave (nm)",
        "Sample (counts)",
        comma=True,
    ),
    "PerkinElmer ASC": Layout(
        "PE UV       SUBTECH     SPECTRUM    ASCII       PEDS        4.00\n   -1\nA.SP\n21/03/12\n"
        "10:11:12.00\n\n15.500000\n1\nLambda 950\n0\n0\n2.0\n#HDR\n-1\n-1\n#GR\nnm\nA\n1.0\n0.0\n"
        "10.0\n0.5\n12\n8\n11.25\n-1.75\n#DATA\nROWS\n",
        "{x:f}\t{y:f}",
        "x",
        "y",
    ),
    "Shimadzu UVProbe": Layout(
        '"dye - RawData"\n"Wavelength nm.","Abs."\nROWS\n', "{x:.2f},{y:.3f}", None, "Abs."
    ),
    "Renishaw": Layout("#Wave\t\t#Intensity\nROWS\n", "{x:f}\t{y:f}", "Wave", "Intensity"),
    "Horiba LabSpec": Layout(
        "#Acq. time (s)=\t10\n#Accumulations=\t2\n#Range (cm-¹)=\t100...3000\n#Grating=\t600\n"
        "#Laser=\t532nm\nROWS\n",
        "{x}\t{y}",
        "x",
        "y",
    ),
    "Edinburgh": Layout(
        "Labels,Em1,\nType,Emission Scan,\nStart,10.00,\nStop,15.50,\nStep,0.50,\n"
        "Xaxis,Wavelength,\nYaxis,Counts,\nDwell Time,0.10,\nScan Slit,1.0,\n\nROWS\n",
        "{x:.2f},{y:E},",
        None,
        None,
    ),
    "ORTEC Spe": Layout(
        "$SPEC_ID:\nCs-137\n$DATE_MEA:\n03/14/2021 10:11:12\n$MEAS_TIM:\n300 302\n$DATA:\n0 11\n"
        "ROWS\n$ROI:\n0\n$PRESETS:\nNone\n0\n0\n$ENER_FIT:\n0.000000 0.500000\n$MCA_CAL:\n3\n"
        "0.0E+000 5.0E-001 0.0E+000 keV\n",
        "{c:8}",
        "Index",
        None,
        x=STEPS,
        y=COUNTS,
    ),
    "Amptek": Layout(
        "<<PMCA SPECTRUM>>\nTAG - live_data\nGAIN - 2\nLIVE_TIME - 100.5\nREAL_TIME - 101.25\n"
        "<<CALIBRATION>>\nLABEL - keV\n120.5 5.9\n1210 59.5\n<<DATA>>\nROWS\n<<END>>\n",
        "{c}",
        "Index",
        None,
        x=STEPS,
        y=COUNTS,
    ),
    "Rigaku RAS": Layout(
        '*RAS_DATA_START\n*RAS_HEADER_START\n*MEAS_SCAN_START "10.0"\n*MEAS_SCAN_STEP "0.5"\n'
        "*RAS_HEADER_END\n*RAS_INT_START\nROWS\n*RAS_INT_END\n*RAS_DATA_END\n",
        "{x:.4f} {y:.4f} 1.0000",
        None,
        None,
    ),
    "PANalytical": Layout(
        "[Measurement conditions]\nAnode material,Cu\nK-Alpha1 wavelength,1.5405980\n"
        "Scan range,10,15.5\nScan step size,0.5\nNo. of points,12\n[Scan points]\n"
        "Angle, TimePerStep, Intensity, ESD\nROWS\n",
        "{x}, 10.160, {y}, {z}",
        "Angle",
        "Intensity",
        sigma=Z,
    ),
    "Bruker UXD": Layout(
        "; converted from RAW\n_SAMPLE='quartz'\n_WL1=1.540600\n_STEPSIZE=0.5\n_START=10.0\n"
        "_2THETACOUNTS\nROWS\n",
        "  {x:9.4f}  {c:8}",
        "x",
        "y",
        y=COUNTS,
    ),
    "Fit2D chi": Layout(
        "scan.tif: 2-theta Scan\n2-Theta Angle (Degrees)\nIntensity\n       12\nROWS\n",
        " {x:.7E}  {y:.7E}",
        None,
        None,
    ),
    "headerless xye": Layout("ROWS\n", "{x} {y} {z}", "x", "y", sigma=Z, suffix=".xye"),
    "xye with a wavelength": Layout(
        "0.826\nROWS\n", "{x} {y} {z}", "x", "y", sigma=Z, suffix=".xye"
    ),
    "SPEC": Layout(
        "#F run.spec\n#E 1600000000\n#O0 th  tth\n\n#S 1  ascan  th 10 15.5 11 1\n#P0 1.5 3.0\n"
        "#N 3\n#L Two Theta  Detector  Monitor\nROWS\n",
        "{x} {y} {z}",
        "Two Theta",
        "Detector",
    ),
    "SAXS": Layout(
        "Sample description: lysozyme\nSample: c= 2.5 mg/ml Code: 7\n q(1/nm)  I(q)  error\nROWS\n"
        "creator: radaver\nrange-from: 1\n",
        " {x:e}  {y:e}  {z:e}",
        "q (1/nm)",
        "I(q)",
        sigma=Z,
    ),
    "GROMACS xvg": Layout(
        '# made by gmx energy\n@    title "Energies"\n@    xaxis  label "Time (ps)"\n'
        '@    yaxis  label "(kJ/mol)"\n@TYPE xy\n@ legend 0.78, 0.8\n'
        '@ s0 legend "Potential"\nROWS\n',
        "   {x:f}  {y:f}",
        None,
        None,
    ),
    "LAMMPS log": Layout(
        "LAMMPS (3 Mar 2020)\nunits lj\nrun 250\nPer MPI rank memory = 3.2 | 3.2 | 3.2 Mbytes\n"
        "Time Temp Press\nROWS\nLoop time of 0.5 on 1 procs for 250 steps with 4000 atoms\n\n"
        "Pair    | 0.39 | 0.39 | 0.39 |   0.0 | 78.5\n"
        "Neigh   | 0.07 | 0.07 | 0.07 |   0.0 | 14.0\n",
        "{x:8} {y:12} {z:12} ",
        "Time",
        "Temp",
    ),
    "COMSOL": Layout(
        "% Model:   plate.mph\n% Version: COMSOL 5.6\n% Nodes:   12\n"
        "% Time (s)        Temperature (K), Point: 1\nROWS\n",
        "{x:<18}{y}",
        "Time (s)",
        None,
    ),
    "ngspice": Layout(
        "Transient Analysis  Mon Jan  4\n"
        + "-" * 40
        + "\nIndex   time            v(out)\n"
        + "-" * 40
        + "\nROWS\n",
        "{i}\t{x:e}\t{y:e}\t",
        "time",
        "v(out)",
    ),
    "Fortran": Layout("    T        E\nROWS\n", "{x:.3f}D+00{y: .3f}D+00", "T", "E"),
    "CH Instruments": Layout(
        "Mar. 14, 2021   10:11:12\nCyclic Voltammetry\nInit E (V) = 0\nScan Rate (V/s) = 0.1\n"
        "Sample Interval (V) = 0.001\n\nSegment 1:\nEp = 0.251V\nip = -1.2e-5A\n\n"
        "Potential/V, Current/A\n\nROWS\n",
        "{x}, {y:.3e}",
        "Potential (V)",
        "Current (A)",
    ),
    "ZView": Layout(
        "ZPLOT2 ASCII\n  Date: 03-14-2021\n  Data Points:   12\n  Freq(Hz)\tAmpl\tZ'(a)\tZ''(b)\n"
        "End Comments\nROWS\n",
        "{x:E}\t1.0E-02\t{y:E}\t{z:E}",
        "Freq (Hz)",
        "Z'(a)",
    ),
    "NETZSCH": Layout(
        "#EXPORTTYPE:  ;DATA ALL\n#DECIMAL:   ;COMMA\n#SAMPLE MASS /mg:  ;10,5\n\n"
        "##Temp./°C;Mass/%;Time/min\nROWS\n",
        "{x:9.5f};{y:9.5f};{z}",
        "Temp. (°C)",
        "Mass (%)",
        comma=True,
    ),
    "TA Instruments": Layout(
        "CLOSED\nVersion\t2.0\nSize\t5.2\tmg\nNsig\t3\nSig1\tTime (min)\nSig2\tTemperature (°C)\n"
        "Sig3\tHeat Flow (mW)\nOrgMethod\t1: Ramp 10 °C/min\nStartOfData\nROWS\n",
        "{x}\t{y}\t{z}",
        "Time (min)",
        "Temperature (°C)",
    ),
    "Mettler STARe": Layout(
        "Curve Name:\n  sample, 5.2 mg\nCurve Values:\n      Index         t     Value\n"
        "                  [s]      [mW]\nROWS\nResults:\n  Onset 12.5 °C\n",
        "{i:11}{x:10}{y:10}",
        "t (s)",
        "Value (mW)",
    ),
    "Instron": Layout(
        'Results Table 1\n,Modulus,Width\n,(MPa),(mm)\n"1","210.5","12.0"\n\n'
        "Time,Load,Extension\n(s),(kN),(mm)\nROWS\n",
        '"{x:.4f}","{y:.4f}","{z:.4f}"',
        "Time (s)",
        "Load (kN)",
    ),
    "Chromeleon": Layout(
        "Chromatogram Data Information:\nTime Min. (min)\t10.0\nData Points\t12\nStep (s)\t30\n\n"
        "Chromatogram Data:\nTime (min)\tStep (s)\tValue (mAU)\n10.0\tn.a.\t3.25\nROWS\n",
        "{x}\t30\t{y}",
        "Time (min)",
        "Value (mAU)",
        x=np.r_[10, X],
        y=np.r_[3.25, Y],
    ),
    "Tecan, across the page": Layout(
        "Mode\tAbsorbance\nWavelength\t600\tnm\n\nCycle Nr.\t"
        + "\t".join(map(str, range(1, 13)))
        + "\nTime [s]\t"
        + "\t".join(map(str, X))
        + "\n"
        + "".join(f"A{n}\t" + "\t".join(map(str, Y * n)) + "\n" for n in range(1, 15)),
        "",
        "Time (s)",
        "A1",
    ),
    "series in rows": Layout(
        "t (s)," + ",".join(map(str, X)) + "\nh (m)," + ",".join(map(str, Y)) + "\n",
        "",
        "t (s)",
        "h (m)",
    ),
    "Tracker": Layout("\tmass A\t\nt\ty\tv\nROWS\n", "{x:E}\t{y:E}\t{z:E}", "t", "y", comma=True),
    "Logger Pro text": Layout(
        "Vernier Format 2\ncart.cmbl 3/14/2021 10:11:12 .\nLatest\nTime\tPosition\tVelocity\n"
        "t\tx\tv\ns\tm\tm/s\n\nROWS\n",
        "{x}\t{y}\t{z}",
        "t (s)",
        "x (m)",
    ),
    "Audacity": Layout(
        "Frequency (Hz)\tLevel (dB)\nROWS\n",
        "{x:f}\t{y:f}",
        "Frequency (Hz)",
        "Level (dB)",
        comma=True,
    ),
    "ImageJ": Layout(" \tArea\tMean\nROWS\n", "{n}\t{x}\t{y}", "Area", "Mean"),
    "pandas": Layout(",t,U\nROWS\n", "{i},{x},{y}", "t", "U"),
    "R": Layout('"dose" "effect"\nROWS\n', '"{n}" {x} {y}', "dose", "effect"),
    "NumPy": Layout(
        "# t (s), U (V), dU (V)\nROWS\n", "{x:.18e} {y:.18e} {z:.18e}", "t (s)", "U (V)", sigma=Z
    ),
    "Markdown": Layout("| t / s | U / V |\n|---|---:|\nROWS\n", "| {x} | {y} |", "t (s)", "U (V)"),
    "LaTeX": Layout(
        "\\begin{tabular}{cc}\nt (s) & U (V) \\\\\n\\hline\nROWS\n\\end{tabular}\n",
        "{x} & {y} \\\\",
        "t (s)",
        "U (V)",
    ),
    "Python tuples": Layout("ROWS\n", "({x}, {y})", "x", "y"),
    "Mathematica": Layout("ROWS\n", "{{{x}, {y}}},", "x", "y"),
    "Arduino plotter": Layout("Booting...\nROWS\n", "t:{x},light:{y}", "t", "light"),
    "Arduino sentences": Layout(
        "DHT test!\nROWS\n", "Time = {x} s  Humidity: {y} %", "Time (s)", "Humidity (%)"
    ),
    "Arduino with bars": Layout("ROWS\n", "t={x}ms | U={y}V", "t (ms)", "U (V)"),
    "PuTTY": Layout(
        "=~=~=~= PuTTY log 2021.03.14 10:11:12 =~=~=~=\n75\nROWS\n", "{x},{y}", "x", "y"
    ),
    "JSON lines": Layout("ROWS\n", '{{"t": {x}, "U": {y}}}', "t", "U"),
    "balance": Layout("ROWS\n", "10:15:{i:02} ST,GS, {y:+09.3f} g", "Time (s)", "y (g)", x=STEPS),
    "NOAA": Layout(
        "# Monthly means\n#\n# year month decimal average\nROWS\n",
        "2001 {n:3} {x:9.4f} {y:8.2f}",
        None,
        None,
        x=STEPS + 1,
        y=X,
    ),
    "IPAC": Layout(
        "\\catalog = stars\n|   jd   |  mag   |  err  |\n| double | double | double|\nROWS\n",
        " {x:8} {y:8} {z:7}",
        "jd",
        "mag",
        sigma=Z,
    ),
    "Igor": Layout(
        "IGOR\nWAVES/D\tfield\tsignal\nBEGIN\nROWS\nEND\nX SetScale/P x 0,1\n",
        "\t{x}\t{y}",
        "field",
        "signal",
    ),
    "wrapped header": Layout(
        '"Time\n(s)","Height\n(m)"\nROWS\n', "{x},{y}", "Time (s)", "Height (m)"
    ),
    "decimal commas in quotes": Layout("t,U\nROWS\n", '"{x}","{y}"', "t", "U", comma=True),
    "plus-minus cells": Layout(
        "t;g (m/s²)\nROWS\n", "{x};{y} ± {z}", "t", "g (m/s²)", sigma=Z, comma=True
    ),
    "plus-minus in blanks": Layout("t  g\nROWS\n", "{x}  {y} +/- {z}", "t", "g", sigma=Z),
    "statistics below": Layout(
        "trial,m,F\nROWS\nMean,12.75,4.75\nSD,1.8,3.9\n", "T{n},{x},{y}", "m", "F"
    ),
    "notes beside": Layout(
        "t,U,,,\n9.5,1,,R,100\n9.75,2,,C,0.001\nROWS\n",
        "{x},{y},,,",
        "t",
        "U",
        x=np.r_[9.5, 9.75, X],
        y=np.r_[1, 2, Y],
    ),
    "Tektronix DPO": Layout(
        '"Record Length",12,"Points",9,1\n"Sample Interval",0.5,s,9.25,2\n'
        '"Trigger Point",6,"Samples",9.5,3\n"Trigger Time",0.1,s,9.75,4\nROWS\n',
        ",,,{x},{y}",
        None,
        None,
        x=np.r_[9, 9.25, 9.5, 9.75, X],
        y=np.r_[1, 2, 3, 4, Y],
    ),
    "GW Instek": Layout(
        "Format,1.0B,\nMemory Length,12,\nSource,CH1,\nVertical Units,V,\nHorizontal Units,S,\n"
        "Sampling Period,2.0E-04,\nMode,Detail,\nWaveform Data,\nROWS\n",
        "{x},{y},",
        None,
        "y (V)",
    ),
    "Owon": Layout(
        "Channel  :,CH1\nProbe attenuation  :,10X\nPK-PK  :,3.2V\nFrequency  :,1.000kHz\n"
        "Time interval  :,2.00000uS\n\nindex,CH1_Voltage(mV)\nROWS\n",
        "{n},{y}",
        None,
        "CH1_Voltage (mV)",
        x=2 * STEPS,
    ),
    "LabVIEW waveform": Layout(
        "waveform\t[0]\nt0\t14.03.2021  10:11:12,500000\ndelta t\t0,500000\n\ntime\tY[0]\nROWS\n",
        "14·03·2021  10:11:{i:02},500000\t{y:E}",
        "time (s)",
        "Y[0]",
        x=STEPS,
        comma=True,
    ),
    "Keysight B1500": Layout(
        "SetupTitle, IV\nTestParameter, Channel.Unit, SMU1:MP, SMU2:MP\n"
        "TestParameter, Start, 0\nDimension1, 12, 12\nDimension2, 1, 1\nDataName, Vd, Id\nROWS\n",
        "DataValue, {x}, {y}",
        "Vd",
        "Id",
    ),
    "Graphtec": Layout(
        "Vendor,GRAPHTEC\nSampling interval,1s\nAMP settings\nCH,Signal name,Input,Range,Span,\n"
        "CH1,a,TEMP,TC_K,100,0\nCH2,b,DC,1V,0.5,-0.5\nData\nNumber,Date&Time,ms,CH1,CH2,Alarm1\n"
        "NO.,Time,ms,degC,V,A1234\nROWS\n",
        "{n},2021/03/14 10:11:{i:02},0,{y:+7.2f},{z:+7.2f},LLLL",
        None,
        "CH1 (degC)",
        x=STEPS,
    ),
    "Fluke": Layout(
        "Reading\tSample\tStart Time\nROWS\n",
        "{n}\t{y} V DC\t3/14/2021 1:11:{i:02} PM",
        "Start Time (s)",
        "Sample (V DC)",
        x=STEPS,
    ),
    "CMA Coach": Layout("Time;Force\ns;N\nROWS\n", "{x};{y}", "Time (s)", "Force (N)", comma=True),
    "Regressi": Layout("t\tu\nTemps\tTension\ns\tV\nROWS\n", "{x}\t{y}", None, None, comma=True),
    "Capstone runs": Layout(
        "Run #1,Run #1,Run #1\nDate and Time,Time (s),Position (m)\nROWS\n",
        "03/04/2021 10:11:{i:02} AM,{x},{y}",
        "Time (s)",
        "Position (m)",
    ),
    "Zwick": Layout(
        '"Probe 1";"Probe 1"\n"Dehnung";"Standardkraft"\n"%";"MPa"\nROWS\n',
        "{x};{y}",
        "Dehnung (%)",
        "Standardkraft (MPa)",
        comma=True,
    ),
    "Anton Paar": Layout(
        "Project:\toil\nInterval and data points:\t1\t12\n"
        "Interval data:\tPoint No.\tShear Rate\tViscosity\tStatus\n\t\t\t\t\n"
        "\t\t[1/s]\t[mPa·s]\t\nROWS\n",
        "\t{n}\t{x}\t{y}\tDy_auto",
        "Shear Rate (1/s)",
        "Viscosity (mPa·s)",
    ),
    "Shimadzu LabSolutions": Layout(
        "[Peak Table(Detector A)]\n# of Peaks\t2\nPeak#\tR.Time\tArea\tHeight\n1\t11.5\t300\t20\n"
        "2\t13.0\t410\t25\n\n[LC Chromatogram(Detector A)]\nInterval(msec)\t500\n# of Points\t12\n"
        "Start Time(min)\t10.0\nIntensity Units\tmV\nR.Time (min)\tIntensity\nROWS\n",
        "{x}\t{y}",
        "R.Time (min)",
        None,
    ),
    "Bruker DektakXT": Layout(
        "Scan Parameters\nLength,500 um\nDuration,10 s\nForce,3 mg\nResolution,0.16 um\n\n"
        "Scan Data\nLateral um,Raw Micrometer,\nROWS\n",
        "{x},{y},,",
        None,
        None,
    ),
    "Gwyddion": Layout("Profile 1\nx  y\n[m]  [m]\nROWS\n", "{x}  {y}", "x (m)", "y (m)"),
    "Nanonis": Layout(
        "Experiment\tbias spectroscopy\t\nX (m)\t1.5E-9\t\nY (m)\t-2E-9\t\nZ offset (m)\t0E+0\t\n\n"
        "[DATA]\nBias calc (V)\tCurrent (A)\tLIX 1 omega (A)\nROWS\n",
        "{x:E}\t{y:E}\t{z:E}",
        "Bias calc (V)",
        "Current (A)",
    ),
    "Lake Shore curve": Layout(
        "Sensor Model:   CX-1050\nData Format:    4      (Log Ohms/Kelvin)\n"
        "Number of Breakpoints:   12\n\nNo.   Units      Temperature (K)\n\nROWS\n",
        "{n:3}  {x:7.4f}       {y:7.3f}",
        "Units",
        "Temperature (K)",
    ),
    "PicoHarp": Layout(
        "#PicoHarp 300  Histogram Data\n#channels per curve\n12\n#display curve no.\n0\n"
        "#ns/channel\n0.0040\n#counts\nROWS\n",
        "{c}\t",
        None,
        "counts",
        x=STEPS,
        y=COUNTS,
    ),
    "Jasco with a footer": Layout(
        "TITLE,a\nXUNITS,NANOMETERS\nYUNITS,CD[mdeg]\nY2UNITS,HT[V]\nNPOINTS,12\nXYDATA\nROWS\n\n"
        "##### Extended Information\n[Comments]\nSample name,a\nBand width,1 nm\n"
        "Scanning speed,50 nm/min\nAccumulations,3\n",
        "{x},{y},{z}",
        None,
        None,
    ),
    "Ocean with pixels": Layout(
        "Data from a.txt Node\nIntegration Time (sec): 1.000000E-1\nScans to average: 1\n"
        "Number of Pixels in Spectrum: 12\n>>>>>Begin Spectral Data<<<<<\nROWS\n",
        "{x}\t{y}",
        "x",
        "y",
    ),
    "MestReNova": Layout("ROWS\n", "{x}\t{y}\t", "x", "y"),
    "Mantid": Layout("# X , Y , E Distribution=false\n1\nROWS\n", "{x},{y},{z}", "X", "Y", sigma=Z),
    "reflectometry": Layout(
        "# # ORSO reflectivity data file\n# data_set: 0\n"
        "# # Qz (1/angstrom)    R    sR    sQz\nROWS\n",
        "{x:e} {y:e} {z:e} 1e-3",
        "Qz (1/angstrom)",
        "R",
        sigma=Z,
    ),
    "AAVSO": Layout(
        "JD,Magnitude,Uncertainty,Band,Observer\nROWS\n",
        "{x},{y},{z},V,AB{i}",
        "JD",
        "Magnitude",
        sigma=Z,
    ),
    "SExtractor": Layout(
        "#   1 TIME      Time of exposure    [s]\n#   2 FLUX      Flux in aperture    [count]\n"
        "#   3 FLUXERR   RMS error of flux   [count]\nROWS\n",
        "{x:10} {y:10} {z:10}",
        "TIME (s)",
        "FLUX (count)",
        sigma=Z,
    ),
    "NIST StRD": Layout(
        "Model:   y = b1*(1-exp[-b2*x])  +  e\n\n"
        "        Start 1   Start 2   Parameter   Deviation\n"
        "  b1 =   500       250       2.38E+02   2.70E+00\n"
        "  b2 =   0.0001    0.0005    5.50E-04   7.26E-06\n\nDegrees of Freedom:   10\n\n"
        "Data:   y        x\nROWS\n",
        "   {y:8}E0 {x:8}E0",
        "x",
        "y",
    ),
    "USGS": Layout(
        "# provisional data\n#\nagency_cd\tsite_no\tdatetime\tflow\tflow_cd\n"
        "5s\t15s\t20d\t14n\t10s\n"
        "ROWS\n",
        "USGS\t01646500\t2021-03-{n:02}\t{y}\tA",
        None,
        None,
        x=86400 * STEPS,
    ),
    "OpenFOAM": Layout("# Probe 0 (0 0 0)\n# Time  p\nROWS\n", "   {x}   {y}", "Time", "p"),
    "Fluent": Layout(
        '(title "Pressure")\n(labels "Position" "Pressure")\n\n((xy/key/label "wall")\nROWS\n)\n',
        "{x}\t{y}",
        None,
        None,
    ),
    "PalmSens": Layout(
        "Date and time:,2021-03-14 10:11:12\nNotes:\n,,,\nCV: Scan 1,,CV: Scan 2,\n"
        "Date and time measurement:,2021-03-14 10:11:12,Date and time measurement:,2021-03-14\n"
        "V,µA,V,µA\nROWS\n",
        "{x},{y},{x},{z}",
        None,
        None,
    ),
    "Prism replicates": Layout(
        "log[drug],Control,,\n,Mean,SD,N\nROWS\n", "{x},{y},{z},3", "log[drug]", "Mean", sigma=Z
    ),
    "Google Sheets with per cent": Layout(
        "dose,response\nROWS\n", "{x},{y}%", "dose", "response (%)"
    ),
    "typed with semicolons and spaces": Layout("x ; y\nROWS\n", "{x} ; {y}", "x", "y", comma=True),
    "typed with a comma and a space": Layout("x, y\nROWS\n", "{x}, {y}", "x", "y", comma=True),
    "typed with colons": Layout("ROWS\n", "{x}: {y}", "x", "y"),
    "MATLAB console": Layout("ans =\n\nROWS\n\n", "{x:10.4f}{y:10.4f}", "x", "y"),
    "MATLAB with a factor": Layout(
        "ans =\n\n   1.0e+03 *\n\nROWS\n", "{x:10.4f}{y:10.4f}", "x", "y", x=1e3 * X, y=1e3 * Y
    ),
    "pandas console": Layout("      t      U\nROWS\n", "{i:<2} {x:4} {y:6}", "t", "U"),
    "ROOT scan": Layout(
        "*" * 30 + "\n*   Row *     e *     n *\n" + "*" * 30 + "\nROWS\n" + "*" * 30 + "\n",
        "* {i:5} * {x:5} * {y:5} *",
        "e",
        "n",
    ),
    "a column for each part of the date": Layout(
        "Year,Month,Day,Hour,Minute,T (°C)\nROWS\n",
        "2024,2,{n},{i},30,{y}",
        "Time (s)",
        "T (°C)",
        x=25 * 3600 * STEPS,
    ),
    "Arduino, one reading a line": Layout("ROWS\n", "Time: {x}\nLevel: {y}", "Time", "Level"),
}
